package org.lance.spark.core.predicate;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The set of rows for which a filter is true. The logic is two-valued, unlike SQL's, because each
 * leaf states whether NULL passes it.
 */
public sealed interface Condition extends Serializable {
  Condition TRUE = new And(List.of());
  Condition FALSE = new Or(List.of());

  /** Build with {@link Condition#and}. */
  record And(List<Condition> terms) implements Condition {
    @Override
    public Stream<Leaf> leaves() {
      return terms.stream().flatMap(Condition::leaves);
    }
  }

  /** Build with {@link Condition#or}. */
  record Or(List<Condition> terms) implements Condition {
    @Override
    public Stream<Leaf> leaves() {
      return terms.stream().flatMap(Condition::leaves);
    }
  }

  /** A test of one column. */
  sealed interface Leaf extends Condition {
    ColumnPath column();

    @Override
    default Stream<Leaf> leaves() {
      return Stream.of(this);
    }
  }

  /** The rows whose value lies in a domain. */
  record In(ColumnPath column, Domain domain) implements Leaf {}

  /**
   * The non-null strings that contain {@code text} or, with {@code atEnd}, end with it. With {@code
   * negated}, the non-null strings that do not.
   */
  record Contains(ColumnPath column, String text, boolean atEnd, boolean negated) implements Leaf {}

  /** The arrays that have an element. */
  record HasElement(ColumnPath column, Value element) implements Leaf {}

  static Condition in(ColumnPath column, Domain domain) {
    if (domain.equals(Domain.NOTHING)) {
      return FALSE;
    }
    return domain.equals(Domain.EVERYTHING) ? TRUE : new In(column, domain);
  }

  static Condition and(List<Condition> terms) {
    List<Condition> flat =
        mergeDomains(
            terms.stream()
                .flatMap(term -> term instanceof And and ? and.terms.stream() : Stream.of(term)),
            Domain::intersection);
    flat.removeIf(TRUE::equals);
    flat.removeAll(flat.stream().filter(term -> isImpliedStructNotNull(term, flat)).toList());
    if (flat.contains(FALSE)) {
      return FALSE;
    }
    return flat.size() == 1 ? flat.get(0) : new And(List.copyOf(flat));
  }

  static Condition or(List<Condition> terms) {
    List<Condition> flat =
        mergeDomains(
            terms.stream()
                .flatMap(term -> term instanceof Or or ? or.terms.stream() : Stream.of(term)),
            Domain::union);
    flat.removeIf(FALSE::equals);
    if (flat.contains(TRUE)) {
      return TRUE;
    }
    return flat.size() == 1 ? flat.get(0) : new Or(List.copyOf(flat));
  }

  /** Returns every leaf of the tree. */
  Stream<Leaf> leaves();

  /**
   * Whether a term is a struct's IS NOT NULL, and another conjunct implies it by requiring a
   * non-null value in a field of that struct. Spark infers such terms, and evaluating one would
   * read the whole struct.
   */
  private static boolean isImpliedStructNotNull(Condition term, List<Condition> conjuncts) {
    return term instanceof In struct
        && struct.domain.equals(Domain.NOT_NULL)
        && conjuncts.stream()
            .anyMatch(
                other ->
                    other instanceof Leaf field
                        && field.column().isInside(struct.column)
                        && !(field instanceof In in && in.domain.hasNull()));
  }

  /** Merges the domains of each column into one term, so a long chain of ORs becomes one IN. */
  private static List<Condition> mergeDomains(
      Stream<Condition> terms, Function<List<Domain>, Domain> merge) {
    Map<ColumnPath, List<Domain>> domains = new LinkedHashMap<>();
    List<Condition> others = new ArrayList<>();
    terms.forEachOrdered(
        term -> {
          if (term instanceof In in) {
            domains.computeIfAbsent(in.column, column -> new ArrayList<>()).add(in.domain);
          } else {
            others.add(term);
          }
        });
    List<Condition> merged = new ArrayList<>();
    domains.forEach((column, parts) -> merged.add(in(column, merge.apply(parts))));
    merged.addAll(others);
    return merged;
  }
}
