// The other writer of LanceDbIT. It makes the change in a JSON file to the table `t`, and prints
// what it then reads.
const fs = require("fs");
const { connect, Index, MatchQuery, PhraseQuery } = require("@lancedb/lancedb");

const INDEXES = {
  btree: () => Index.btree(),
  bitmap: () => Index.bitmap(),
  fts: () => Index.fts({ withPosition: true }),
  label_list: () => Index.labelList(),
  ivf_flat: (options) => Index.ivfFlat(options),
  ivf_pq: (options) => Index.ivfPq({ ...options, numSubVectors: 8 }),
  ivf_rq: (options) => Index.ivfRq(options),
  ivf_hnsw_sq: (options) => Index.hnswSq(options),
  ivf_hnsw_pq: (options) => Index.hnswPq({ ...options, numSubVectors: 8 }),
};

const CHANGES = {
  read: async () => {},
  append: (table, { rows }) => table.add(rows),
  update: (table, { where, values }) => table.update({ where, values }),
  merge: (table, { rows }) =>
    table.mergeInsert("id").whenMatchedUpdateAll().whenNotMatchedInsertAll().execute(rows),
  delete: (table, { where }) => table.delete(where),
  index: (table, { name, column, method, lists }) =>
    table.createIndex(column, { name, config: INDEXES[method]({ numPartitions: lists }) }),
  compact: (table) => table.optimize(),
};

const text = (row) => `[${row.id},${row.cat},${row.n},${row.z},${row.v.get(0)}]`;

// A filter is in Spark's SQL, in which only the match functions differ.
function filtered(table, filter) {
  const [, phrase, words] = filter.match(/^lance_match(_phrase)?\(body, '(.*)'\)$/) ?? [];
  if (words === undefined) return table.query().where(filter);
  return table.query().fullTextSearch(new (phrase ? PhraseQuery : MatchQuery)(words, "body")).limit(1e6);
}

async function main() {
  const { change, filters, queries, lists } = JSON.parse(fs.readFileSync(process.argv[2]));
  const table = await (await connect(".")).openTable("t");
  await CHANGES[change.kind](table, change);

  const result = { filtered: [], nearest: [] };
  for (const filter of filters) {
    result.filtered.push((await filtered(table, filter).toArray()).map(text).sort());
  }
  for (const query of queries) {
    const search = table.vectorSearch(query).nprobes(lists).refineFactor(10).limit(3);
    result.nearest.push((await search.toArray()).map((row) => row.id));
  }
  fs.writeFileSync(process.argv[3], JSON.stringify(result));
}

main();
