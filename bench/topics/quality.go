package main

import (
	"fmt"
	"os"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// The four models of Balasubramanyan and Cohen (2010) on the yeast data.
const (
	blockLDA    = "BLOCKLDA FOR interacts FROM (author, protein)"
	sparseBlock = "BLOCKLDA FOR interacts"
	linkLDA     = "BLOCKLDA FROM (author, protein)"
	mmsb        = "MMSB FOR interacts"
)

// loadYeast leaves out the descriptions, which give the categories away.
func (s *suite) loadYeast(name string) (string, error) {
	return s.load(name,
		"yeast/links.tsv INTO interacts(protein, protein) SYMMETRIC",
		"yeast/papers.jsonl.gz AS paper",
		"yeast/categories.tsv INTO category(protein, category)")
}

func (s *suite) table1() error {
	file, err := s.loadYeast("table1")
	if err != nil {
		return err
	}
	rows := [][]string{{"Method", "F1", "Precision", "Recall", "The paper's F1"}}
	for _, m := range []struct{ name, model, row, paper string }{
		{"Block-LDA", blockLDA, "aligned", "0.249"},
		{"Sparse block model", sparseBlock, "aligned", "0.161"},
		{"Link LDA", linkLDA, "aligned", "0.152"},
		{"MMSB", mmsb, "aligned", "0.165"},
		{"Commonest categories", sparseBlock, "frequency", ""},
		{"Random", sparseBlock, "random", "0.145"},
	} {
		means, err := s.mean(file, m.model+" AGAINST category", "topics = 15")
		if err != nil {
			return err
		}
		row := []string{m.name}
		for _, score := range means[m.row] {
			row = append(row, fmt.Sprintf("%.3f", score))
		}
		rows = append(rows, append(row, m.paper))
	}
	heading("Table 1: the categories of yeast proteins, 15 topics, mean of %d seeds", s.seeds)
	return harness.WriteTable(os.Stdout, rows)
}

func (s *suite) figure3() error {
	file, err := s.loadYeast("figure3")
	if err != nil {
		return err
	}
	heading("Figure 3: perplexity of held-out links, 15 topics, mean of %d seeds", s.seeds)
	if err := s.curve(file, "links", "links", "Sparse block model", sparseBlock); err != nil {
		return err
	}
	heading("Figure 3: perplexity of proteins in held-out papers, 15 topics, mean of %d seeds", s.seeds)
	return s.curve(file, "documents", "protein", "Link LDA", linkLDA)
}

// curve compares one part's perplexity with a rival's as the share trained on grows.
func (s *suite) curve(file, varied, scored, rivalName, rival string) error {
	rows := [][]string{{"Share of " + varied, "Block-LDA", rivalName}}
	for _, share := range []float64{0.1, 0.25, 0.5, 1} {
		row := []string{fmt.Sprint(share)}
		for _, model := range []string{blockLDA, rival} {
			means, err := s.mean(file, model, fmt.Sprintf("topics = 15, %s = %v", varied, share))
			if err != nil {
				return err
			}
			row = append(row, fmt.Sprintf("%.0f", means[scored][0]))
		}
		rows = append(rows, row)
	}
	return harness.WriteTable(os.Stdout, rows)
}

// citations measures what links do for documents that are themselves the linked nodes.
func (s *suite) citations() error {
	file, err := s.load("aan", "aan/graph.tsv.gz")
	if err != nil {
		return err
	}
	const bags = "FROM (title_word, author, venue)"
	rows := [][]string{{"Model", "title_word", "author", "venue"}}
	for _, model := range []string{"BLOCKLDA " + bags, "BLOCKLDA FOR cites " + bags} {
		means, err := s.mean(file, model, "topics = 24")
		if err != nil {
			return err
		}
		row := []string{model}
		for _, bag := range rows[0][1:] {
			row = append(row, fmt.Sprintf("%.1f", means[bag][0]))
		}
		rows = append(rows, row)
	}
	heading("Perplexity of held-out ACL papers, 24 topics, mean of %d seeds", s.seeds)
	return harness.WriteTable(os.Stdout, rows)
}
