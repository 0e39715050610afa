package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

const dotHeader = `digraph evidence {
	graph [rankdir=LR, fontname=Helvetica, fontsize=11, fontcolor="#5d6778", labeljust=l, pad=0.2];
	node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=12, color="#b9cbee", fillcolor="#e4edfd"];
	edge [fontname=Helvetica, fontsize=10, fontcolor="#5d6778", arrowsize=0.7];
`

const colourFor, colourAgainst, colourClaim = "#1f56c4", "#c8502b", "#1b2230"

// WriteDot draws the evidence of a WHY or PATH for Graphviz. Chains run from left to right and share their
// nodes and edges; arrows point as edges are stored, and are as thick as the strongest chain that crosses them.
func WriteDot(w io.Writer, evidence *value.Evidence) error {
	if evidence == nil {
		return value.Errorf(value.ErrInvalid, query.Position{}, "only WHY and PATH can be drawn for Graphviz").
			WithHint("export other rows as tsv, csv or jsonl")
	}
	d := drawing{nodes: map[string]int{}, edges: map[value.Hop]bool{}}
	d.WriteString(dotHeader)
	d.draw(evidence)
	d.WriteString("}\n")
	_, err := io.WriteString(w, d.String())
	return err
}

// drawing numbers its nodes, because Graphviz limits the length of a name.
type drawing struct {
	strings.Builder
	nodes map[string]int
	edges map[value.Hop]bool
}

func (d *drawing) draw(evidence *value.Evidence) {
	chains := slices.SortedStableFunc(slices.Values(evidence.Chains), func(a, b value.Chain) int {
		return cmp.Compare(math.Abs(b.Weight), math.Abs(a.Weight))
	})
	if claim := evidence.Claim; claim != nil {
		d.markEnds(claim.From, claim.To)
		d.edge(*claim, label(claim.Relation)+"?", fmt.Sprintf("style=dashed, color=%q", colourClaim))
	} else if len(chains) > 0 && len(chains[0].Hops) > 0 {
		d.markEnds(chains[0].Hops[0].From, chains[0].Hops[len(chains[0].Hops)-1].To)
	}
	for _, chain := range chains {
		d.chain(chain, math.Abs(chains[0].Weight))
	}
	d.legend(evidence.Chains)
}

func (d *drawing) markEnds(names ...string) {
	for _, name := range names {
		fmt.Fprintf(d, "\tn%d [fillcolor=%q, fontcolor=white];\n", d.node(name), colourFor)
	}
}

func (d *drawing) chain(chain value.Chain, strongest float64) {
	colour := colourFor
	if chain.Weight < 0 {
		colour = colourAgainst
	}
	style := fmt.Sprintf("color=%q, penwidth=%.1f", colour, 1+percent(math.Abs(chain.Weight), strongest)/50)
	for _, hop := range chain.Hops {
		d.edge(hop, label(hop.Relation), style)
	}
}

// edge draws a hop, unless its stored edge has been drawn.
func (d *drawing) edge(hop value.Hop, text, style string) {
	stored := hop
	if hop.Backward {
		stored = value.Hop{From: hop.To, Relation: hop.Relation, To: hop.From}
		style += ", dir=back"
	}
	if !d.edges[stored] {
		d.edges[stored] = true
		fmt.Fprintf(d, "\tn%d -> n%d [label=\"%s\", %s];\n", d.node(hop.From), d.node(hop.To), escapeDot(text), style)
	}
}

func (d *drawing) node(name string) int {
	id, ok := d.nodes[name]
	if !ok {
		id = len(d.nodes)
		d.nodes[name] = id
		fmt.Fprintf(d, "\tn%d [label=\"%s\"];\n", id, escapeDot(label(name)))
	}
	return id
}

// legend lists the features with their contributions, since some have no chain.
func (d *drawing) legend(chains []value.Chain) {
	const maxLines = 20
	var lines []byte
	for _, chain := range chains[:min(len(chains), maxLines)] {
		if chain.Label != "" {
			lines = fmt.Appendf(lines, `%+.2f  %s\l`, chain.Weight, escapeDot(shorten(chain.Label, 120)))
		}
	}
	if lines != nil {
		fmt.Fprintf(d, "\tlabel=\"\\n%s\";\n", lines)
	}
}

// escapeDot keeps text as it is inside a quoted label, where Graphviz expands backslash escapes and HTML entities.
func escapeDot(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`).Replace(text)
}
