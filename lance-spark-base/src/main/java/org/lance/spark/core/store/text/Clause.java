package org.lance.spark.core.store.text;

import java.io.Serializable;
import java.util.Optional;
import org.lance.ipc.FullTextQuery;

/** A query that Lance answers rightly, whatever the partitions of the index. */
sealed interface Clause extends Serializable {
  FullTextQuery on(String column);

  /** The rows that have any word of the text. */
  record AnyWord(String text) implements Clause {
    @Override
    public FullTextQuery on(String column) {
      return FullTextQuery.match(text, column, 1, Optional.of(0), 1, FullTextQuery.Operator.OR, 0);
    }
  }

  /** The rows that have a stored word which is close to this one. Lance takes it as it is. */
  record NearWord(String word, TextMatch.Fuzziness fuzziness) implements Clause {
    @Override
    public FullTextQuery on(String column) {
      return FullTextQuery.match(
          word,
          column,
          1,
          Optional.of(fuzziness.edits()),
          fuzziness.maxExpansions(),
          FullTextQuery.Operator.OR,
          fuzziness.prefixLength());
    }
  }

  record Phrase(String text, int slop) implements Clause {
    @Override
    public FullTextQuery on(String column) {
      return FullTextQuery.phrase(text, column, slop);
    }
  }
}
