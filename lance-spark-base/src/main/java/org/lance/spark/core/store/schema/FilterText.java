package org.lance.spark.core.store.schema;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Cut;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Range;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.zone.RowAddress;
import org.lance.spark.core.zone.RowRange;

/**
 * Writes a condition in Lance's SQL, so that Lance selects exactly the condition's rows.
 *
 * <p>The text has no NOT above a leaf and no NULL literal, as Lance's optimizer mishandles both.
 * Its terms form a balanced tree, because a flat chain of 400 terms overflows the native stack and
 * kills the JVM.
 */
public final class FilterText {
  /**
   * Lance refuses parentheses nested 48 deep. This limit leaves room for literals and slice bounds.
   */
  private static final int MAX_DEPTH = 32;

  private static final int MAX_TERMS = 1024;

  private record Term(String text, int depth, int terms) {
    static Term of(String text) {
      return new Term(text, 0, 1);
    }

    boolean fits() {
      return depth <= MAX_DEPTH && terms <= MAX_TERMS;
    }
  }

  private static final Term INEXPRESSIBLE = new Term("", MAX_DEPTH + 1, 1);

  private final Schema schema;

  private FilterText(Schema schema) {
    this.schema = schema;
  }

  /**
   * Returns the condition's SQL, or empty if Lance cannot evaluate the condition exactly, or if it
   * is too large or too deep.
   */
  public static Optional<String> of(Condition condition, Schema schema) {
    return Optional.of(new FilterText(schema).write(condition)).filter(Term::fits).map(Term::text);
  }

  /**
   * Returns an always-true filter that references the columns, in a form that Lance's optimizer
   * does not simplify away. The costly cast is evaluated only in a batch that has a NULL. Returns
   * an empty string if there are no columns.
   */
  public static String alwaysTrueReferencing(List<ColumnPath> columns) {
    return columns.isEmpty()
        ? ""
        : join(
                "AND",
                columns.stream()
                    .map(LanceNames::inFilter)
                    .map(
                        name ->
                            Term.of(
                                "("
                                    + name
                                    + " IS NOT NULL OR CAST("
                                    + name
                                    + " IS NULL AS INT) < 2)"))
                    .toList())
            .text();
  }

  /** Returns a filter that restricts a scan of one fragment to ranges of its physical rows. */
  public static String addressRanges(int fragmentId, List<RowRange> ranges) {
    long base = RowAddress.firstOf(fragmentId);
    return join(
            "OR",
            ranges.stream()
                .map(
                    range ->
                        Term.of(
                            "("
                                + Columns.ROW_ADDRESS
                                + " >= "
                                + (base + range.start())
                                + " AND "
                                + Columns.ROW_ADDRESS
                                + " < "
                                + (base + range.end())
                                + ")"))
                .toList())
        .text();
  }

  private Term write(Condition condition) {
    if (condition instanceof Condition.And and) {
      return join("AND", and.terms().stream().map(this::write).toList());
    }
    if (condition instanceof Condition.Or or) {
      return join("OR", or.terms().stream().map(this::write).toList());
    }
    ColumnPath path = ((Condition.Leaf) condition).column();
    Optional<Field> field =
        Columns.find(schema, path)
            .filter(found -> !Columns.isBlob(found) && found.getDictionary() == null);
    if (field.isEmpty() || !path.names().stream().allMatch(LanceNames::isQuotable)) {
      return INEXPRESSIBLE;
    }
    String column = LanceNames.inFilter(path);
    if (condition instanceof Condition.HasElement has) {
      return hasElement(column, field.get().getChildren().get(0), has.element());
    }
    Optional<StoredType> type = StoredType.of(field.get());
    if (condition instanceof Condition.Contains contains) {
      String call =
          (contains.atEnd() ? "ends_with(" : "contains(")
              + column
              + ", "
              + StoredType.ByteOrdered.quoted(contains.text())
              + ")";
      return type.isEmpty()
          ? INEXPRESSIBLE
          : Term.of(contains.negated() ? "(NOT " + call + ")" : call);
    }
    Domain domain = ((Condition.In) condition).domain();
    if (domain.equals(Domain.ONLY_NULL) || domain.equals(Domain.NOT_NULL)) {
      return Term.of(column + (domain.hasNull() ? " IS NULL" : " IS NOT NULL"));
    }
    return type.map(stored -> membership(column, stored, domain)).orElse(INEXPRESSIBLE);
  }

  private static Term hasElement(String column, Field elements, Value element) {
    Optional<String> literal =
        StoredType.of(elements)
            // Lance refuses a number outside the stored type's range.
            .filter(type -> !type.stored(Domain.of(List.of(element))).ranges().isEmpty())
            .map(type -> type.literal(element, false));
    // Lance uses a label list only for a literal of the elements' own type.
    String typed =
        elements.getType() instanceof ArrowType.Int type
            ? "arrow_cast(%s, '" + (type.getIsSigned() ? "Int" : "UInt") + type.getBitWidth() + "')"
            : "%s";
    return literal
        .map(text -> Term.of("array_has(" + column + ", " + typed.formatted(text) + ")"))
        .orElse(INEXPRESSIBLE);
  }

  private static Term membership(String column, StoredType type, Domain domain) {
    List<Term> alternatives = new ArrayList<>();
    if (domain.hasNull()) {
      alternatives.add(Term.of(column + " IS NULL"));
    }
    List<Range> ranges = type.stored(domain).ranges();
    List<Value> points = new ArrayList<>();
    for (int first = 0, last = 0; first < ranges.size(); first = ++last) {
      List<Value> holes = new ArrayList<>();
      for (; last + 1 < ranges.size(); last++) {
        Optional<Value> hole =
            new Range(ranges.get(last).high(), ranges.get(last + 1).low()).point();
        if (hole.isEmpty()) {
          break;
        }
        holes.add(hole.get());
      }
      Range span = new Range(ranges.get(first).low(), ranges.get(last).high());
      span.point()
          .ifPresentOrElse(points::add, () -> alternatives.add(span(column, type, span, holes)));
    }
    if (!points.isEmpty()) {
      alternatives.add(list(column, type, points, " = ", " IN "));
    }
    if (type instanceof StoredType.Floats
        && domain.overlaps(Domain.of(List.of(StoredType.Floats.NAN)))) {
      // To Lance, NaNs lie beyond the infinities. Using isnan() would keep Lance from using its
      // zonemap.
      alternatives.add(Term.of(column + " > " + type.literal(StoredType.Floats.HIGHEST, true)));
      alternatives.add(Term.of(column + " < " + type.literal(StoredType.Floats.LOWEST, false)));
    }
    return join("OR", alternatives);
  }

  /** Writes the test for a range, excluding the single values in {@code holes}. */
  private static Term span(String column, StoredType type, Range span, List<Value> holes) {
    List<Term> bounds = new ArrayList<>();
    Cut low = span.low();
    Cut high = span.high();
    if (!type.isUnbounded(low)) {
      bounds.add(
          Term.of(
              column
                  + (low.above() ? " > " : " >= ")
                  + type.literal(requireNonNull(low.value()), low.above())));
    }
    if (!type.isUnbounded(high)) {
      bounds.add(
          Term.of(
              column
                  + (high.above() ? " <= " : " < ")
                  + type.literal(requireNonNull(high.value()), high.above())));
    }
    if (bounds.isEmpty() || !holes.isEmpty()) {
      // Lance's optimizer can fold NOT IN lists to TRUE, which would let NULLs through.
      bounds.add(Term.of(column + " IS NOT NULL"));
    }
    if (!holes.isEmpty()) {
      bounds.add(list(column, type, holes, " <> ", " NOT IN "));
    }
    return join("AND", bounds);
  }

  private static Term list(
      String column,
      StoredType type,
      List<Value> values,
      String singleOperator,
      String listOperator) {
    List<String> literals =
        values.stream()
            .flatMap(value -> Stream.of(type.literal(value, false), type.literal(value, true)))
            .distinct()
            .toList();
    return Term.of(
        column
            + (literals.size() == 1
                ? singleOperator + literals.get(0)
                : listOperator + "(" + String.join(", ", literals) + ")"));
  }

  private static Term join(String operator, List<Term> terms) {
    if (terms.size() <= 1) {
      return terms.isEmpty() ? Term.of(operator.equals("AND") ? "true" : "false") : terms.get(0);
    }
    Term left = join(operator, terms.subList(0, terms.size() / 2));
    Term right = join(operator, terms.subList(terms.size() / 2, terms.size()));
    return new Term(
        "(" + left.text() + " " + operator + " " + right.text() + ")",
        Math.max(left.depth(), right.depth()) + 1,
        left.terms() + right.terms());
  }
}
