"""Walks with restart in igraph, over nodes.txt and edges.txt read in both directions.

Arguments: the restart probability, then the sources' names. Prints, for each source,
the nanoseconds of the walk alone and the probabilities of the 1,000 likeliest nodes.
"""
import heapq
import json
import sys
import time

import igraph

names = open("nodes.txt", encoding="utf-8").read().splitlines()
graph = igraph.Graph.Read_Edgelist("edges.txt", directed=False)
walks = []
for source in map(names.index, sys.argv[2:]):
    start = time.perf_counter_ns()
    ranks = graph.personalized_pagerank(damping=1 - float(sys.argv[1]), reset_vertices=[source])
    took = time.perf_counter_ns() - start
    top = heapq.nlargest(1000, range(len(ranks)), key=ranks.__getitem__)
    walks.append({"Time": took, "Top": {names[node]: ranks[node] for node in top}})
json.dump(walks, sys.stdout)
