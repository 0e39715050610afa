package pra

import (
	"compress/gzip"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// dataSet numbers the names of a folder of triples.
type dataSet struct {
	folder           string
	nodes, relations map[string]uint32
}

func idOf(ids map[string]uint32, name string) uint32 {
	if _, ok := ids[name]; !ok {
		ids[name] = uint32(len(ids))
	}
	return ids[name]
}

func (d dataSet) read(t *testing.T, split string) (edges []models.Edge) {
	t.Helper()
	file, err := os.Open(filepath.Join(d.folder, split+".tsv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	table := csv.NewReader(text)
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		edges = append(edges, models.Edge{
			Source: models.Node(idOf(d.nodes, row[0])), Relation: models.Relation(idOf(d.relations, row[1])), Target: models.Node(idOf(d.nodes, row[2])),
		})
	}
	return edges
}

func TestAccuracyOnTheSmallSets(t *testing.T) {
	data := os.Getenv("KGDB_DATA")
	if data == "" || testing.Short() {
		t.Skip("needs KGDB_DATA, and a full run")
	}
	for name, floor := range map[string]float64{"umls": 0.945, "kinship": 0.82} {
		d := dataSet{filepath.Join(data, name), map[string]uint32{}, map[string]uint32{}}
		stored, asked := d.read(t, "train"), d.read(t, "valid")
		g, all := models.FromEdges(stored, nil), models.FromEdges(slices.Concat(stored, asked, d.read(t, "test")), nil)
		task := models.Task{All: true, Runtime: models.Runtime{Threads: 2}}
		for r := range g.Relations {
			task.For = append(task.For, models.Relation(r))
		}
		m := train(t, g, task)
		var ranking metrics.Ranking
		for _, e := range asked {
			for _, hop := range []models.Hop{{From: e.Source, Step: e.Relation.Forward(), To: e.Target}, {From: e.Target, Step: e.Relation.Backward(), To: e.Source}} {
				var scores models.Scores
				if s, err := m.Scorer(g, hop.Step); err == nil {
					scores = s.Score(t.Context(), models.Question{Source: hop.From})
				}
				place(&ranking, scores, hop.To, all.Row(hop.From).Neighbours(hop.Step))
			}
		}
		if ranking.MRR() < floor {
			t.Errorf("%s: MRR %.3f is under %.3f", name, ranking.MRR(), floor)
		}
	}
}
