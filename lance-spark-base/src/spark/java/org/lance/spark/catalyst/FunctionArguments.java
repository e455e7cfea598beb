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
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.Decimal;
import org.lance.spark.config.Spelling;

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
    if (value != null && !value.foldable()) {
      throw new IllegalArgumentException(
          "The argument " + name + " of " + function + " must be a constant.");
    }
    return Optional.ofNullable(value).map(constant -> constant.eval(InternalRow.empty()));
  }

  private static String textOf(Object value) {
    return value instanceof Decimal decimal
        ? decimal.toJavaBigDecimal().toPlainString()
        : value.toString();
  }
}
