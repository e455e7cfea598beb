package org.lance.spark.catalyst;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.FunctionTableSubqueryArgumentExpression;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.NumericType;
import org.lance.spark.config.Options;
import org.lance.spark.config.Spelling;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.Strategy;

/** The arguments of one call of a table function, by their names. A NULL counts as not given. */
public final class FunctionArguments {
  private final String function;
  private final Map<String, Expression> byName = new HashMap<>();

  /**
   * Names the arguments of a call.
   *
   * @param positional the names of those that may come first, with no name
   * @param others the names of the rest
   */
  public FunctionArguments(
      String function, List<Expression> given, List<String> positional, List<String> others) {
    this.function = function;
    List<String> known = Stream.concat(positional.stream(), others.stream()).toList();
    boolean afterName = false;
    for (Expression argument : given) {
      String name;
      Expression value = argument;
      if (argument instanceof NamedArgumentExpression named) {
        afterName = true;
        name = named.key().toLowerCase(Locale.ROOT);
        value = named.value();
      } else if (afterName || byName.size() == positional.size()) {
        throw new IllegalArgumentException(
            function
                + " takes only "
                + String.join(", ", positional)
                + " by position, and before any name. Name the others, as in name => value.");
      } else {
        name = positional.get(byName.size());
      }
      if (!known.contains(name)) {
        throw new IllegalArgumentException(
            function
                + " has no argument "
                + name
                + ". "
                + Spelling.closest(name, known)
                    .map(meant -> "Did you mean " + meant + "? ")
                    .orElse("")
                + "Its arguments are "
                + String.join(", ", known)
                + ".");
      }
      if (byName.put(name, value) != null) {
        throw new IllegalArgumentException(
            function + " was given the argument " + name + " twice.");
      }
    }
  }

  public static void inject(
      SparkSessionExtensions extensions,
      String name,
      Class<?> source,
      Function<List<Expression>, LogicalPlan> plan) {
    extensions.injectTableFunction(
        new scala.Tuple3<>(
            new FunctionIdentifier(name),
            new ExpressionInfo(source.getName(), name),
            arguments -> plan.apply(Scala.toJava(arguments))));
  }

  /** Returns the plan of a required {@code TABLE(...)} argument. */
  public LogicalPlan table(String name) {
    if (byName.get(name) instanceof FunctionTableSubqueryArgumentExpression table
        && table.children().isEmpty()) {
      return table.plan();
    }
    throw new IllegalArgumentException(
        function
            + " needs TABLE(name) or TABLE(query) as its argument "
            + name
            + ", with no PARTITION BY and no column of an outer query.");
  }

  /**
   * Parses a constant from its text, as an option would be. The parser gets the name and the text.
   */
  public <T> Optional<T> get(String name, BiFunction<String, String, T> parser) {
    return constant(name).map(value -> parser.apply(name, textOf(value)));
  }

  /** Returns which of an argument's names the call uses, or else the first. */
  public String nameAmong(List<String> synonyms) {
    List<String> used = synonyms.stream().filter(name -> constant(name).isPresent()).toList();
    if (used.size() > 1) {
      throw new IllegalArgumentException(
          "In "
              + function
              + ", "
              + String.join(" and ", used)
              + " are one argument. Give only one.");
    }
    return (used.isEmpty() ? synonyms : used).get(0);
  }

  public IllegalArgumentException missing(String name) {
    return new IllegalArgumentException(function + " needs the argument " + name + ".");
  }

  public boolean flag(String name, boolean otherwise) {
    return get(name, Options::flag).orElse(otherwise);
  }

  public Optional<Integer> integer(String name, int min, int max) {
    return get(name, (key, text) -> (int) Options.integer(key, text, min, max));
  }

  /** Returns those of a vector search's parameters that the call gives. */
  public SearchParameters searchParameters() {
    return new SearchParameters(
        Strategy.AUTO,
        get("nprobes", Options::positiveInt).orElse(0),
        get("refine_factor", Options::positiveInt).orElse(0),
        integer("ef", 1, SearchParameters.MAX_CANDIDATES).orElse(0),
        get("target_recall", Options::recall).orElse(0.0));
  }

  /** Returns a required array of numbers of any type, each as a finite float. */
  public List<Float> floats(String name) {
    if (constant(name).isEmpty()) {
      throw missing(name);
    }
    boolean isNumbers =
        requireNonNull(byName.get(name)).dataType() instanceof ArrayType array
            && array.elementType() instanceof NumericType;
    List<Float> floats = isNumbers ? texts(name).stream().map(Float::valueOf).toList() : List.of();
    if (floats.isEmpty() || !floats.stream().allMatch(Float::isFinite)) {
      throw new IllegalArgumentException(
          "The argument " + name + " of " + function + " must be an array of finite numbers.");
    }
    return floats;
  }

  public Optional<String> text(String name) {
    return get(name, (unused, text) -> text);
  }

  /** Returns the elements of an array as text. A single value counts as an array of one. */
  public List<String> texts(String name) {
    return constant(name).stream()
        .flatMap(
            value ->
                value instanceof ArrayData array
                    ? Arrays.stream(
                        array.toObjectArray(
                            ((ArrayType) requireNonNull(byName.get(name)).dataType())
                                .elementType()))
                    : Stream.of(value))
        .map(
            element -> {
              if (element == null) {
                throw new IllegalArgumentException(
                    "The argument " + name + " of " + function + " has a NULL element.");
              }
              return textOf(element);
            })
        .toList();
  }

  private Optional<Object> constant(String name) {
    Expression value = byName.get(name);
    if (value != null && !isConstant(value)) {
      throw new IllegalArgumentException(
          "The argument " + name + " of " + function + " must be a constant.");
    }
    return Optional.ofNullable(value).map(constant -> constant.eval(InternalRow.empty()));
  }

  /** Spark does not count a function with a lambda, such as transform, as foldable. */
  private static boolean isConstant(Expression value) {
    return value.foldable()
        || (value.deterministic()
            && value.references().isEmpty()
            && !value.exists(
                part -> part instanceof Unevaluable || part instanceof RuntimeReplaceable));
  }

  private static String textOf(Object value) {
    return value instanceof Decimal decimal
        ? decimal.toJavaBigDecimal().toPlainString()
        : value.toString();
  }
}
