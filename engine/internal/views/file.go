package views

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// FileExtension ends the name of a model file. docs/file-format.md describes the layout.
const FileExtension = ".kgm"

const (
	fileMagic  = "kgdb.kgm"
	fileFormat = 1
	// maxManifestBytes bounds the names in a file, as maxModelBytes does its model.
	maxManifestBytes = 256 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// modelFile is a model that depends on no database: its ids index lists of names.
type modelFile struct {
	manifest
	encoded []byte
}

// manifest is all of a model file but the model. Its JSON form is stored.
type manifest struct {
	Definition definition `json:"definition"`
	Trained    time.Time  `json:"trained"`
	Seconds    float64    `json:"seconds"`
	// These are indexed by the model's ids. The first type is "", for no type.
	Relations []fileRelation `json:"relations"`
	Types     []string       `json:"types"`
	Nodes     []string       `json:"nodes"`
}

type fileRelation struct {
	Name      string `json:"name"`
	Symmetric bool   `json:"symmetric,omitempty"`
}

// fileHeader starts a model file, in little-endian order. The manifest and the model follow.
type fileHeader struct {
	Magic                     [len(fileMagic)]byte
	Format                    uint32
	ManifestBytes, ModelBytes uint32
	// Checksum is the CRC-32C of the manifest and the model.
	Checksum uint32
}

func (f *modelFile) write(w io.Writer) error {
	text, err := json.Marshal(f.manifest)
	if err != nil {
		return err
	}
	if err := checkFileSize(len(text), len(f.encoded)); err != nil {
		return err
	}
	header := fileHeader{
		Magic:         [len(fileMagic)]byte([]byte(fileMagic)),
		Format:        fileFormat,
		ManifestBytes: uint32(len(text)),
		ModelBytes:    uint32(len(f.encoded)),
		Checksum:      crc32.Update(crc32.Checksum(text, castagnoli), castagnoli, f.encoded),
	}
	if err := binary.Write(w, binary.LittleEndian, header); err != nil {
		return err
	}
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(text), bytes.NewReader(f.encoded)))
	return err
}

func checkFileSize[N int | uint32](manifestBytes, modelBytes N) error {
	if manifestBytes > maxManifestBytes || modelBytes > maxModelBytes {
		return value.Errorf(value.ErrLimit, query.Position{}, "a model file may hold %d MiB of names and %d MiB of model, not %d and %d",
			maxManifestBytes>>20, maxModelBytes>>20, manifestBytes>>20, modelBytes>>20)
	}
	return nil
}

// readModelFile reads all of r. It claims from reserve what the file will take once decoded.
func readModelFile(r io.Reader, reserve func(bytes int64) error) (*modelFile, error) {
	const perManifestByte = 8
	const perModelByte = 10
	var header fileHeader
	err := binary.Read(r, binary.LittleEndian, &header)
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return nil, err
	case string(header.Magic[:]) != fileMagic:
		return nil, badFile("it is not a model file").WithHint("EXPORT MODEL name TO 'name%s' writes one", FileExtension)
	case header.Format != fileFormat:
		return nil, badFile("it has model format %d, and this program reads %d", header.Format, fileFormat).WithHint("use a newer kgdb")
	}
	if err := checkFileSize(header.ManifestBytes, header.ModelBytes); err != nil {
		return nil, err
	}
	if err := reserve(perManifestByte*int64(header.ManifestBytes) + perModelByte*int64(header.ModelBytes)); err != nil {
		return nil, err
	}
	size := int(header.ManifestBytes + header.ModelBytes)
	body, err := io.ReadAll(io.LimitReader(r, int64(size)+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) < size:
		return nil, damagedFile("it is cut short")
	case len(body) > size:
		return nil, damagedFile("it goes on past its end")
	case crc32.Checksum(body, castagnoli) != header.Checksum:
		return nil, damagedFile("its checksum does not match")
	}
	f := &modelFile{encoded: body[header.ManifestBytes:]}
	if err := json.Unmarshal(body[:header.ManifestBytes], &f.manifest); err != nil {
		return nil, damagedFile("its manifest is malformed")
	}
	return f, nil
}

func badFile(format string, args ...any) *value.Error {
	return &value.Error{Kind: value.ErrInvalid, Message: fmt.Sprintf(format, args...)}
}

func damagedFile(cause string) error {
	return badFile("the file is damaged: %s", cause).WithHint("copy or export it again")
}
