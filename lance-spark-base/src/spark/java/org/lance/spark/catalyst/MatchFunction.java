package org.lance.spark.catalyst;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.connector.catalog.functions.BoundFunction;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The functions that test text. None can be evaluated on a value: a rule hands each call to the
 * scan of its column.
 */
public enum MatchFunction implements UnboundFunction {
  LANCE_MATCH("(column, query[, options])", 3),
  LANCE_MATCH_PHRASE("(column, query[, slop])", 3),
  LANCE_MULTI_MATCH("(query[, options], column, ...)", Integer.MAX_VALUE);

  private final String signature;
  private final int maxArguments;

  private record Bound(MatchFunction function, List<DataType> arguments)
      implements ScalarFunction<Boolean> {
    @Override
    public DataType[] inputTypes() {
      return arguments.toArray(DataType[]::new);
    }

    @Override
    public DataType resultType() {
      return DataTypes.BooleanType;
    }

    @Override
    public String name() {
      return function.label();
    }

    @Override
    public String canonicalName() {
      return name();
    }

    @Override
    public Boolean produceResult(InternalRow input) {
      throw function.misplaced();
    }

    @Override
    public String toString() {
      return name();
    }
  }

  MatchFunction(String signature, int maxArguments) {
    this.signature = signature;
    this.maxArguments = maxArguments;
  }

  /** Returns the function that an expression calls, if it is one of these. */
  public static Optional<MatchFunction> of(Expression expression) {
    return expression instanceof ApplyFunctionExpression call
            && call.function() instanceof Bound bound
        ? Optional.of(bound.function)
        : Optional.empty();
  }

  /** Makes the functions known whichever catalog is current. */
  public static void inject(SparkSessionExtensions extensions) {
    for (MatchFunction function : values()) {
      extensions.injectFunction(
          new scala.Tuple3<>(
              new FunctionIdentifier(function.label()),
              new ExpressionInfo(MatchFunction.class.getName(), function.label()),
              arguments ->
                  new ApplyFunctionExpression(
                      function.bind(Scala.toJava(arguments).stream().map(Expression::dataType)),
                      arguments)));
    }
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  @Override
  public String description() {
    return label() + signature;
  }

  @Override
  public BoundFunction bind(StructType arguments) {
    return bind(Arrays.stream(arguments.fields()).map(StructField::dataType));
  }

  /** Returns the error for a call that no scan can answer. */
  public IllegalArgumentException misplaced() {
    return new IllegalArgumentException(
        label()
            + " needs a column that comes straight from a Lance table, in a session with"
            + " LanceSparkSessionExtensions. Call it where the query reads the table: in a search's"
            + " filter argument, inside a join's TABLE(...), or below any grouping, set operation"
            + " or expression.");
  }

  private Bound bind(Stream<DataType> types) {
    List<DataType> arguments = types.toList();
    if (arguments.size() < 2 || arguments.size() > maxArguments) {
      throw new IllegalArgumentException("Call " + label() + " as " + description() + ".");
    }
    return new Bound(this, arguments);
  }
}
