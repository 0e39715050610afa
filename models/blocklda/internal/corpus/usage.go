package corpus

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// usage counts, for each node, its tokens in each role and its link ends. It decides which rows a corpus has.
type usage []struct {
	tokens [2]int
	ends   int
}

func countUsage(ctx context.Context, g *models.Graph, bags []models.Relation, links []models.Edge) usage {
	u := make(usage, g.Nodes)
	scan(ctx, g, bags, func(e models.Edge) {
		count := TokenCount(e.Weight)
		u[e.Source].tokens[Document] += count
		u[e.Target].tokens[Term] += count
	})
	for i, e := range links {
		Poll(ctx, i)
		u[e.Source].ends++
		u[e.Target].ends++
	}
	return u
}

// dropRareWords forgets the tokens of the words that occur under some number of times, and returns that number.
func (u usage) dropRareWords(g *models.Graph, config Config) (minCount int) {
	var counts []*int
	for n := range u {
		if config.Words != models.Untyped && g.Type(models.Node(n)) == config.Words {
			counts = append(counts, &u[n].tokens[Term])
		}
	}
	dropsTooMuch := func() bool {
		var all, rare int
		for _, count := range counts {
			all += *count
			if *count < minCount {
				rare += *count
			}
		}
		return config.Tuning.RareTextDivisor*rare > all
	}
	minCount = config.MinCount
	if minCount == 0 {
		minCount = config.Tuning.MinCount
		for dropsTooMuch() {
			minCount--
		}
	}
	for _, count := range counts {
		if *count < minCount {
			*count = 0
		}
	}
	return minCount
}

// linkRoles gives each type the role in which its linked nodes have more tokens.
func (u usage) linkRoles(g *models.Graph) []Role {
	tokens := make([][2]int, g.Types)
	for n, node := range u {
		if node.ends > 0 {
			typ := g.Type(models.Node(n))
			tokens[typ][Document] += node.tokens[Document]
			tokens[typ][Term] += node.tokens[Term]
		}
	}
	roles := make([]Role, g.Types)
	for typ := range roles {
		if tokens[typ][Term] >= tokens[typ][Document] {
			roles[typ] = Term
		}
	}
	return roles
}

// groups lists the nodes that need a row, by role and then by type.
func (u usage) groups(g *models.Graph, linkRoles []Role) (groups []Group) {
	hasLinks := func(n models.Node) bool { return u[n].ends > 0 }
	for _, role := range []Role{Document, Term} {
		byType := make([][]models.Node, g.Types)
		for n := range models.Node(len(u)) {
			if typ := g.Type(n); u[n].tokens[role] > 0 || hasLinks(n) && linkRoles[typ] == role {
				byType[typ] = append(byType[typ], n)
			}
		}
		for typ, nodes := range byType {
			if nodes != nil {
				linked := linkRoles[typ] == role && slices.ContainsFunc(nodes, hasLinks)
				groups = append(groups, Group{Type: models.Type(typ), Role: role, Nodes: nodes, Linked: linked})
			}
		}
	}
	return groups
}
