package org.lance.spark.core.store.text;

import java.io.Serializable;
import org.lance.spark.core.predicate.ColumnPath;

/** A test of a column's text, as the user asks for it. */
public sealed interface TextMatch extends Serializable {
  ColumnPath column();

  /** The rows that have any of the text's words, or all of them. */
  record Words(ColumnPath column, String text, boolean needsAll, Fuzziness fuzziness)
      implements TextMatch {}

  /** The rows that have the words in order, each at most {@code slop} words late. */
  record Phrase(ColumnPath column, String text, int slop) implements TextMatch {}

  /**
   * How far a word may differ.
   *
   * @param prefixLength the letters at its start that must not
   * @param maxExpansions the most stored words that it stands for, in each partition of the index
   */
  record Fuzziness(int edits, int prefixLength, int maxExpansions) implements Serializable {}
}
