package org.lance.spark.convert;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.functions.BoundFunction;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.core.partition.KeyTransform;

/**
 * The partition transforms as functions, which Spark looks for in a table's catalog. This is also
 * the catalog that a table by path is lent, as it has none.
 */
public final class KeyFunctions implements FunctionCatalog {
  public static final KeyFunctions CATALOG = new KeyFunctions();

  private KeyFunctions() {}

  public static Optional<UnboundFunction> find(String name) {
    return name.equalsIgnoreCase(KeyTransform.Bucket.NAME)
        ? Optional.of(new Unbound(KeyTransform.Bucket.NAME, Optional.empty()))
        : KeyTransform.Period.named(name)
            .map(period -> new Unbound(period.label(), Optional.of(period)));
  }

  @Override
  public UnboundFunction loadFunction(Identifier function) throws NoSuchFunctionException {
    return find(function.name()).orElseThrow(() -> new NoSuchFunctionException(function));
  }

  @Override
  public Identifier[] listFunctions(String[] namespace) {
    return new Identifier[0];
  }

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {}

  @Override
  public String name() {
    return "lance";
  }

  /** {@code period} is empty for a bucket. */
  private record Unbound(String name, Optional<KeyTransform.Period> period)
      implements UnboundFunction {
    @Override
    public BoundFunction bind(StructType arguments) {
      List<DataType> types = Arrays.stream(arguments.fields()).map(StructField::dataType).toList();
      Optional<KeyFunction> bound = Optional.empty();
      if (period.isPresent() && types.size() == 1) {
        bound = KeyFunction.time(period.get(), types.get(0));
      } else if (period.isEmpty() && types.size() == 2 && types.get(0) instanceof IntegerType) {
        bound = KeyFunction.bucket(types.get(1));
      }
      return bound.orElseThrow(() -> new UnsupportedOperationException(description()));
    }

    @Override
    public String description() {
      return period.map(KeyFunction::whatTimeTakes).orElse(KeyFunction.WHAT_BUCKET_TAKES);
    }
  }
}
