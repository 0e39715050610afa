"""Runs one job in igraph, on nodes.txt and edges.txt read in both directions.

Arguments: the job, then its own. Prints a JSON list with an object for each run:
the nanoseconds of the call alone, with the graph in memory, and its answer.
"""
import heapq
import json
import sys
import time

import igraph

names = open("nodes.txt", encoding="utf-8").read().splitlines()
graph = igraph.Graph.Read_Edgelist("edges.txt", directed=False)


def timed(call, *args, **options):
    start = time.perf_counter_ns()
    result = call(*args, **options)
    return time.perf_counter_ns() - start, result


def likeliest(restart, seeds):
    took, ranks = timed(graph.personalized_pagerank, damping=1 - float(restart), reset_vertices=seeds)
    top = heapq.nlargest(1000, range(len(ranks)), key=ranks.__getitem__)
    return {"Time": took, "Top": {names[node]: ranks[node] for node in top}}


def walk(restart, *sources):
    return [likeliest(restart, [names.index(source)]) for source in sources]


def pagerank(restart, runs):
    return [likeliest(restart, None) for _ in range(int(runs))]


def components(runs):
    """Only the first run lists the components' members."""
    found = [{"Time": timed(graph.connected_components)[0]} for _ in range(int(runs))]
    found[0]["Members"] = [[names[node] for node in members] for members in graph.connected_components()]
    return found


def cheapest(*ends):
    """The ends come in pairs. Those that name no node are left out, and no path costs 0."""
    weights = [float(line) for line in open("weights.txt", encoding="utf-8")]
    number = {name: node for node, name in enumerate(names)}
    found = []
    for source, target in zip(ends[::2], ends[1::2]):
        if source in number and target in number:
            took, edges = timed(graph.get_shortest_path, number[source], number[target], weights=weights, output="epath")
            found.append({"Time": took, "Source": source, "Target": target, "Cost": sum(weights[edge] for edge in edges)})
    return found


jobs = {job.__name__: job for job in (walk, pagerank, components, cheapest)}
json.dump(jobs[sys.argv[1]](*sys.argv[2:]), sys.stdout)
