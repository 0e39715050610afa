// Counts a pattern in Kuzu. Arguments: the database, the query, the number of runs.
// Prints the count and each run's nanoseconds. An empty database is loaded first, from
// nodes.csv and edges.csv: the one relation in a table of its own, Kuzu's quickest schema.
const kuzu = require("kuzu");
const [file, query, runs] = process.argv.slice(1);

const db = new kuzu.Database(file);
const connection = new kuzu.Connection(db);
const rows = (text) => connection.querySync(text).getAllSync();

if (rows("CALL show_tables() RETURN *").length === 0) {
  rows("CREATE NODE TABLE N(name STRING PRIMARY KEY)");
  rows("CREATE REL TABLE E(FROM N TO N)");
  rows("COPY N FROM 'nodes.csv' (header = false)");
  rows("COPY E FROM 'edges.csv' (header = false)");
  rows("CHECKPOINT");
}
const result = { Times: [] };
for (let run = 0; run < runs; run++) {
  const start = process.hrtime.bigint();
  result.Count = rows(query)[0].n;
  result.Times.push(Number(process.hrtime.bigint() - start));
}
process.stdout.write(JSON.stringify(result), () => process.exit());
