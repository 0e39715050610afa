package main

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (s *suite) newsgroups(name string) (c corpus, err error) {
	c = corpus{name: "newsgroups", bags: "word", text: filepath.Join(s.dir, name+".txt")}
	if c.database, err = s.load(name, "newsgroups/docs.txt.gz FORMAT lines WITH (stopwords = none)"); err != nil {
		return c, err
	}
	return c, s.convert("newsgroups/docs.txt.gz", c.text, func(to io.Writer, from io.Reader) error {
		_, err := io.Copy(to, from)
		return err
	})
}

// yeastPapers gives MALLET, which has one vocabulary, the authors and proteins as words.
func (s *suite) yeastPapers() (c corpus, err error) {
	c = corpus{name: "yeast papers", bags: "author, protein", text: filepath.Join(s.dir, "papers.txt")}
	if c.database, err = s.load("papers", "yeast/papers.jsonl.gz AS paper"); err != nil {
		return c, err
	}
	return c, s.convert("yeast/papers.jsonl.gz", c.text, func(to io.Writer, from io.Reader) error {
		for papers := json.NewDecoder(from); papers.More(); {
			var paper struct{ Author, Protein []string }
			if err := papers.Decode(&paper); err != nil {
				return err
			}
			fmt.Fprintln(to, strings.Join(slices.Concat(paper.Author, paper.Protein), " "))
		}
		return nil
	})
}

// convert writes a file from one of the gzipped data files.
func (s *suite) convert(source, target string, write func(to io.Writer, from io.Reader) error) error {
	in, err := os.Open(filepath.Join(s.data, source))
	if err != nil {
		return err
	}
	defer in.Close()
	text, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	out, err := os.Create(target)
	if err != nil {
		return err
	}
	defer out.Close()
	buffered := bufio.NewWriter(out)
	if err := write(buffered, text); err != nil {
		return err
	}
	return buffered.Flush()
}
