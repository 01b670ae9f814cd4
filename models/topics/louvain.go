package topics

import (
	"math/rand/v2"
	"slices"
)

// graph is undirected: an edge is listed at both ends. A node's links to itself count only in its degree.
// Gonum's community.Modularize works through maps and interfaces, and cannot start from a given division.
type graph struct {
	edges  [][]edge
	degree []float64
	total  float64 // of the degrees
}

type edge struct {
	to     int32
	weight float32
}

// tally sums the weights of edges by group.
type tally struct {
	weight []float32
	groups []int32 // those with any
}

func (t *tally) add(edges []edge, group []int32) {
	for _, e := range edges {
		to := group[e.to]
		if t.weight[to] == 0 {
			t.groups = append(t.groups, to)
		}
		t.weight[to] += e.weight
	}
}

func (t *tally) reset() {
	for _, group := range t.groups {
		t.weight[group] = 0
	}
	t.groups = t.groups[:0]
}

// communities returns a division of high modularity. A higher resolution gives smaller groups.
// After each coarser level, single nodes may move again (Rotta and Noack 2011).
func (g graph) communities(resolution float64, random *rand.Rand) partition {
	p := g.move(singletons(len(g.edges)), resolution, random)
	if p.count == len(g.edges) {
		return p
	}
	return g.move(p.then(g.contract(p).communities(resolution, random)), resolution, random)
}

// move puts each node into the neighbouring group that gains most, until none gains.
func (g graph) move(start partition, resolution float64, random *rand.Rand) partition {
	group, degree := slices.Clone(start.of), make([]float64, start.count)
	for node, own := range group {
		degree[own] += g.degree[node]
	}
	links := tally{weight: make([]float32, start.count)}
	queue, settled := random.Perm(len(group)), make([]bool, len(group))
	for ; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		own, cost := group[node], resolution*g.degree[node]/g.total
		links.add(g.edges[node], group)
		degree[own] -= g.degree[node]
		best, most := own, float64(links.weight[own])-cost*degree[own]+1e-9
		for _, other := range links.groups {
			if gain := float64(links.weight[other]) - cost*degree[other]; gain > most {
				best, most = other, gain
			}
		}
		links.reset()
		degree[best] += g.degree[node]
		if group[node], settled[node] = best, true; best == own {
			continue
		}
		for _, e := range g.edges[node] {
			if settled[e.to] && group[e.to] != best {
				queue, settled[e.to] = append(queue, int(e.to)), false
			}
		}
	}
	return newPartition(group)
}

// contract returns the graph with a node for each group.
func (g graph) contract(p partition) graph {
	coarse := graph{edges: make([][]edge, p.count), degree: make([]float64, p.count), total: g.total}
	members := make([][]int32, p.count)
	for node, group := range p.of {
		members[group] = append(members[group], int32(node))
		coarse.degree[group] += g.degree[node]
	}
	links := tally{weight: make([]float32, p.count)}
	for group, nodes := range members {
		for _, node := range nodes {
			links.add(g.edges[node], p.of)
		}
		for _, other := range links.groups {
			if int(other) != group {
				coarse.edges[group] = append(coarse.edges[group], edge{other, links.weight[other]})
			}
		}
		links.reset()
	}
	return coarse
}

// modularity is the share of the weight that lies within groups, less resolution times what chance would put there.
func (g graph) modularity(p partition, resolution float64) float64 {
	coarse, modularity := g.contract(p), 1.0
	for group, edges := range coarse.edges {
		modularity -= resolution * coarse.degree[group] * coarse.degree[group] / (g.total * g.total)
		for _, e := range edges {
			modularity -= float64(e.weight) / g.total
		}
	}
	return modularity
}
