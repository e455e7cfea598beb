package org.lance.spark.core.store;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.scalar.BTreeIndexParams;
import org.lance.index.scalar.BitmapIndexParams;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.index.scalar.ZoneMapIndexParams;
import org.lance.spark.core.predicate.ColumnPath;

/** An index to build. It replaces any index of the same name. */
public record IndexRequest(
    String name, IndexMethod method, ColumnPath column, Map<String, String> options)
    implements Serializable {
  private static final int DEFAULT_ROWS_PER_ZONE = 8192;

  public IndexRequest {
    method.requireKnown(options.keySet());
    options = Map.copyOf(options);
    if (name.isEmpty() || name.startsWith("__lance") || !Columns.isNameable(name)) {
      throw new IllegalArgumentException(
          "An index cannot be named '"
              + name
              + "'. Use letters, digits and underscores, and do not start with __lance.");
    }
  }

  /** Builds and commits the index, and returns how many fragments it covers. */
  public int build(Snapshot snapshot) {
    Field field = Columns.find(snapshot.schema(), column).orElseThrow();
    IndexParams.Builder params = IndexParams.builder();
    switch (method) {
      case ZONEMAP, BTREE, BITMAP -> params.setScalarIndexParams(scalarParams(field));
      default ->
          params.setVectorIndexParams(new VectorIndexSettings(this, field, snapshot).params());
    }
    IndexOptions index =
        IndexOptions.builder(List.of(Columns.inIndexCall(column)), method.type, params.build())
            .withIndexName(name)
            .replace(true)
            .build();
    snapshot.call("build the index " + name + " on", dataset -> dataset.createIndex(index));
    return snapshot.fragments().size();
  }

  int option(String option, int min, int max, int fallback) {
    String text = options.get(option);
    return text == null ? fallback : (int) Options.wholeNumber(option, text, min, max);
  }

  private ScalarIndexParams scalarParams(Field field) {
    if (StoredType.of(field).isEmpty()) {
      throw new IllegalArgumentException(
          "A "
              + method.label()
              + " index needs a column of numbers, strings, bytes, booleans, dates or timestamps,"
              + " but "
              + column
              + " is "
              + field.getType()
              + ".");
    }
    return switch (method) {
      case ZONEMAP ->
          ZoneMapIndexParams.builder()
              .rowsPerZone(option("rows_per_zone", 1, Integer.MAX_VALUE, DEFAULT_ROWS_PER_ZONE))
              .build();
      case BTREE ->
          BTreeIndexParams.builder().zoneSize(option("zone_size", 1, 1 << 24, 4096)).build();
      default -> BitmapIndexParams.builder().build();
    };
  }
}
