package org.lance.spark.lookup;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.lance.spark.catalyst.MatchFunction;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.text.TextMatch;

/**
 * The meaning of a call of a {@link MatchFunction}.
 *
 * @param needsAll whether each of the columns must match, and not just one
 */
record MatchCall(List<Expression> columns, boolean needsAll, Function<ColumnPath, TextMatch> test) {
  private static final String OPERATOR = "operator";
  private static final String FUZZINESS = "fuzziness";
  private static final String PREFIX_LENGTH = "prefix_length";
  private static final String MAX_EXPANSIONS = "max_expansions";
  private static final String BOOST = "boost";
  private static final List<String> OPTIONS =
      List.of(OPERATOR, FUZZINESS, PREFIX_LENGTH, MAX_EXPANSIONS, BOOST);
  private static final int MAX_EDITS = 3;

  /** Lance adds the slop to a position, which must not overflow. */
  private static final int MAX_SLOP = 1_000_000;

  private enum Operator {
    OR,
    AND
  }

  /** Reads a call whose constants have been folded. Returns nothing if its query is NULL. */
  static Optional<MatchCall> of(MatchFunction function, List<Expression> arguments) {
    boolean isMulti = function == MatchFunction.LANCE_MULTI_MATCH;
    boolean hasExtra = arguments.size() > 2 && (!isMulti || arguments.get(1).foldable());
    Optional<String> extra =
        hasExtra ? constant(function, arguments.get(isMulti ? 1 : 2)) : Optional.empty();
    Optional<String> query = constant(function, arguments.get(isMulti ? 0 : 1));
    List<Expression> columns =
        isMulti ? arguments.subList(hasExtra ? 2 : 1, arguments.size()) : arguments.subList(0, 1);
    if (function == MatchFunction.LANCE_MATCH_PHRASE) {
      int slop = (int) Options.integer("slop", extra.orElse("0"), 0, MAX_SLOP);
      return query.map(
          text -> new MatchCall(columns, true, column -> new TextMatch.Phrase(column, text, slop)));
    }
    NamedOptions options = parse(function, extra.orElse(""));
    boolean isAnd = options.choice(OPERATOR, Operator.class).orElse(Operator.OR) == Operator.AND;
    TextMatch.Fuzziness fuzziness =
        new TextMatch.Fuzziness(
            options.integer(FUZZINESS, 0, MAX_EDITS).orElse(0),
            options.integer(PREFIX_LENGTH, 0, Integer.MAX_VALUE).orElse(0),
            options.integer(MAX_EXPANSIONS, 1, Integer.MAX_VALUE).orElse(Integer.MAX_VALUE));
    // A boost changes only scores, and a predicate has none.
    options.get(BOOST, Options::number);
    return query.map(
        text ->
            new MatchCall(
                columns,
                isAnd,
                column -> new TextMatch.Words(column, text, isAnd && !isMulti, fuzziness)));
  }

  private static Optional<String> constant(MatchFunction function, Expression argument) {
    if (!argument.foldable()) {
      throw new IllegalArgumentException(
          "In "
              + function.description()
              + ", only a column may vary, but "
              + argument.sql()
              + " is"
              + " not a constant.");
    }
    return Optional.ofNullable(argument.eval(InternalRow.empty())).map(Object::toString);
  }

  private static NamedOptions parse(MatchFunction function, String text) {
    Map<String, String> values = new HashMap<>();
    for (String option : text.isBlank() ? new String[0] : text.split(",", -1)) {
      String[] sides = option.split("=", 2);
      if (sides.length < 2
          || values.put(sides[0].strip().toLowerCase(Locale.ROOT), sides[1].strip()) != null) {
        throw Options.invalid(
            "The options of " + function.label(), text, "key=value, with commas and each key once");
      }
    }
    NamedOptions options = new NamedOptions(values);
    options.requireKnown(function.label(), OPTIONS);
    return options;
  }
}
