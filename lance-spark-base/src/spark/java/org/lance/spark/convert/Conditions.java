package org.lance.spark.convert;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Cut;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.store.schema.FilterText;

/**
 * Translates Spark's predicates to {@link Condition}s.
 *
 * <p>A predicate is true, false or NULL, so NOT is not a set complement. NOT is eliminated by
 * translating each predicate to the rows on which it is <em>true</em> or, under a NOT, to those on
 * which it is <em>false</em>. A part that cannot be translated becomes "any row", which only widens
 * the result.
 */
public final class Conditions {
  /**
   * A predicate that is nested deeper is not pushed down. A chain of ANDs, or of ORs, counts as one
   * level.
   */
  private static final int MAX_NESTING = 24;

  private static final Map<String, String> MIRRORED =
      Map.of("=", "=", "<>", "<>", "<=>", "<=>", "<", ">", "<=", ">=", ">", "<", ">=", "<=");

  /**
   * A condition that is true for every row that passes a predicate.
   *
   * @param exact whether the condition is true for no other row
   */
  public record Translation(Condition condition, boolean exact) {
    static final Translation ANY_ROW = new Translation(Condition.TRUE, false);
  }

  private final Schema stored;
  private final StructType schema;

  public Conditions(Schema stored) {
    this.stored = stored;
    this.schema = SparkSchemas.of(stored);
  }

  /** Returns the conjunction of some predicates, if Lance can tell exactly which rows pass it. */
  public Optional<Condition> exactly(List<Predicate> predicates) {
    List<Translation> terms = predicates.stream().map(this::translate).toList();
    return Optional.of(Condition.and(terms.stream().map(Translation::condition).toList()))
        .filter(
            all ->
                terms.stream().allMatch(Translation::exact)
                    && FilterText.of(all, stored).isPresent());
  }

  /** Translates a predicate to a condition that can always be written as a Lance filter. */
  public Translation translate(Predicate predicate) {
    return ifExpressible(rowsWhere(predicate, true, 0));
  }

  /** Returns a condition that is true for each of some internal values, none of which is NULL. */
  public static Condition oneOf(ColumnPath column, DataType type, List<Object> internal) {
    List<Value> values =
        internal.stream().flatMap(value -> SparkValues.toCore(value, type).stream()).toList();
    return values.size() == internal.size()
        ? Condition.in(column, Domain.of(values))
        : Condition.TRUE;
  }

  /** Returns a condition that is true for each array that has one of some internal values. */
  public static Condition hasAnyOf(ColumnPath column, DataType type, List<Object> internal) {
    List<Condition> tests =
        internal.stream()
            .flatMap(value -> SparkValues.toCore(value, type).stream())
            .<Condition>map(value -> new Condition.HasElement(column, value))
            .toList();
    // Lance and Spark agree on which of these are equal, whatever the stored type.
    boolean isComparable = type instanceof IntegralType || type.equals(DataTypes.StringType);
    return isComparable && tests.size() == internal.size() ? Condition.or(tests) : Condition.TRUE;
  }

  private Translation ifExpressible(Translation translation) {
    return FilterText.of(translation.condition(), stored).isPresent()
        ? translation
        : Translation.ANY_ROW;
  }

  private Translation rowsWhere(Expression expression, boolean truth, int depth) {
    if (!(expression instanceof Predicate predicate) || depth > MAX_NESTING) {
      return Translation.ANY_ROW;
    }
    return switch (predicate.name()) {
      case "NOT" -> rowsWhere(predicate.children()[0], !truth, depth + 1);
      case "AND", "OR" -> combine(predicate, truth, depth);
      case "ALWAYS_TRUE", "ALWAYS_FALSE" ->
          new Translation(
              predicate.name().equals("ALWAYS_TRUE") == truth ? Condition.TRUE : Condition.FALSE,
              true);
      default ->
          leaf(predicate, truth)
              .map(condition -> ifExpressible(new Translation(condition, true)))
              .orElse(Translation.ANY_ROW);
    };
  }

  private Translation combine(Predicate connective, boolean truth, int depth) {
    List<Translation> parts = new ArrayList<>();
    Deque<Expression> pending = new ArrayDeque<>(List.of(connective));
    while (!pending.isEmpty()) {
      Expression next = pending.pop();
      if (next instanceof Predicate inner && inner.name().equals(connective.name())) {
        pending.push(inner.children()[1]);
        pending.push(inner.children()[0]);
      } else {
        parts.add(rowsWhere(next, truth, depth + 1));
      }
    }
    List<Condition> terms = parts.stream().map(Translation::condition).toList();
    return new Translation(
        connective.name().equals("AND") == truth ? Condition.and(terms) : Condition.or(terms),
        parts.stream().allMatch(Translation::exact));
  }

  private Optional<Condition> leaf(Predicate predicate, boolean truth) {
    List<Expression> operands = new ArrayList<>(List.of(predicate.children()));
    String operator = predicate.name();
    if (MIRRORED.containsKey(operator) && operands.get(0) instanceof Literal) {
      Collections.reverse(operands);
      operator = MIRRORED.get(operator);
    }
    Optional<ColumnNames.Resolved> column =
        !operands.isEmpty() && operands.get(0) instanceof NamedReference reference
            ? ColumnNames.resolve(schema, List.of(reference.fieldNames()))
            : Optional.empty();
    if (column.isEmpty()) {
      return Optional.empty();
    }
    List<Value> values = new ArrayList<>();
    for (Expression operand : operands.subList(1, operands.size())) {
      if (!(operand instanceof Literal<?> literal)
          || !literal.dataType().equals(column.get().type())) {
        return Optional.empty();
      }
      if (literal.value() != null) {
        Optional<Value> value = SparkValues.toCore(literal.value(), literal.dataType());
        if (value.isEmpty()) {
          return Optional.empty();
        }
        values.add(value.get());
      }
    }
    return new Comparison(
            column.get().path(), operator, values, values.size() < operands.size() - 1)
        .rowsWhere(truth);
  }

  /**
   * A column compared with literals. NULL literals are left out of {@code values}, and only set
   * {@code hasNullLiteral}.
   */
  private record Comparison(
      ColumnPath column, String operator, List<Value> values, boolean hasNullLiteral) {

    Optional<Condition> rowsWhere(boolean truth) {
      return switch (operator) {
        case "IS_NULL" -> nullSafe(Domain.ONLY_NULL, truth);
        case "IS_NOT_NULL" -> nullSafe(Domain.NOT_NULL, truth);
        case "<=>" -> nullSafe(Domain.of(values).withNull(hasNullLiteral), truth);
        case "=", "IN" -> nullIntolerant(Domain.of(values), truth);
        case "<>" -> nullIntolerant(Domain.of(values), !truth);
        default -> values.size() == 1 ? comparedWith(values.get(0), truth) : Optional.empty();
      };
    }

    private Optional<Condition> comparedWith(Value value, boolean truth) {
      Optional<String> text =
          value instanceof Value.StringValue string
              ? Optional.of(string.value())
              : Optional.empty();
      return switch (operator) {
        case "<" -> nullIntolerant(Domain.between(Cut.BOTTOM, Cut.below(value)), truth);
        case "<=" -> nullIntolerant(Domain.between(Cut.BOTTOM, Cut.above(value)), truth);
        case ">" -> nullIntolerant(Domain.between(Cut.above(value), Cut.TOP), truth);
        case ">=" -> nullIntolerant(Domain.between(Cut.below(value), Cut.TOP), truth);
        case "STARTS_WITH" ->
            text.flatMap(prefix -> nullIntolerant(Domain.startingWith(prefix), truth));
        case "ENDS_WITH", "CONTAINS" ->
            text.map(
                part -> new Condition.Contains(column, part, operator.equals("ENDS_WITH"), !truth));
        default -> Optional.empty();
      };
    }

    private Optional<Condition> nullSafe(Domain whereTrue, boolean truth) {
      return Optional.of(Condition.in(column, truth ? whereTrue : whereTrue.complement()));
    }

    /**
     * Translates a comparison that is NULL for a NULL value. With a NULL among its literals, as in
     * {@code x IN (1, NULL)}, it is never false.
     */
    private Optional<Condition> nullIntolerant(Domain whereTrue, boolean truth) {
      Domain whereFalse = hasNullLiteral ? Domain.NOTHING : whereTrue.complement().withNull(false);
      return Optional.of(Condition.in(column, truth ? whereTrue : whereFalse));
    }
  }
}
