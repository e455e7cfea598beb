package org.lance.spark.core.store.index;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.ArrowType.ArrowTypeID;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.index.scalar.BTreeIndexParams;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.index.scalar.ZoneMapIndexParams;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.scan.RowSizes;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.StoredType;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.util.JsonUtils;

/** Checks a column against an index that is not a vector index, and gives Lance's parameters. */
public final class ScalarSettings {
  /** The memory outside the heap after which a text index's builder starts a new partition. */
  private static final int TEXT_MEGABYTES = 256;

  private ScalarSettings() {}

  static ScalarIndexParams of(Snapshot table, ColumnPath column, IndexParameters parameters) {
    requireFitting(table, column, parameters.method());
    if (parameters instanceof IndexParameters.Zonemap zonemap) {
      return ZoneMapIndexParams.builder().rowsPerZone(zonemap.rowsPerZone()).build();
    }
    if (parameters instanceof IndexParameters.BTree btree) {
      return BTreeIndexParams.builder().zoneSize(btree.rowsPerPage()).build();
    }
    if (parameters instanceof IndexParameters.BloomFilter bloom) {
      // A filter never spans fragments, yet takes the memory for all its items.
      long mostItems =
          table.fragments().stream()
              .mapToLong(FragmentInfo::physicalRows)
              .reduce(IndexParameters.BloomFilter.DEFAULT.items(), Math::max);
      return ScalarIndexParams.create(
          "bloomfilter",
          JsonUtils.toJson(
              Map.of(
                  "number_of_items", Math.min(bloom.items(), mostItems),
                  "probability", bloom.probability())));
    }
    return parameters instanceof IndexParameters.Text text
        ? of(text)
        : ScalarIndexParams.create(parameters.method().label().replace("_", ""));
  }

  public static ScalarIndexParams of(IndexParameters.Text text) {
    Map<String, Object> settings = new HashMap<>(text.settings());
    settings.put(IndexParameters.Text.TOKENIZER, text.tokenizer().name().toLowerCase(Locale.ROOT));
    // With one worker, a task that Spark runs twice writes the same files twice.
    settings.put("num_workers", 1);
    settings.put("memory_limit", TEXT_MEGABYTES);
    return ScalarIndexParams.create("inverted", JsonUtils.toJson(settings));
  }

  /** Whether a column has strings, or arrays of them. */
  public static boolean holdsText(Field field) {
    return Columns.isString(elementOf(field).orElse(field));
  }

  private static void requireFitting(Snapshot table, ColumnPath column, IndexMethod method) {
    Field field = Columns.find(table.schema(), column).orElseThrow();
    Optional<String> needed = unmetNeed(field, method);
    if (needed.isPresent()) {
      throw new IllegalArgumentException(
          "A "
              + method.label()
              + " index needs a column of "
              + needed.get()
              + ", but "
              + column
              + " is "
              + (Columns.isBlob(field) ? "a blob" : field.getType())
              + ".");
    }
    if (Columns.isList(field) && !RowSizes.fragmentsWithSeams(table, List.of(column)).isEmpty()) {
      throw new IllegalArgumentException(
          "Lance cannot read the arrays of "
              + column
              + " to index them. Copy them to a top-level"
              + " column, and index that.");
    }
  }

  private static Optional<String> unmetNeed(Field field, IndexMethod method) {
    return switch (method) {
      case FTS, INVERTED -> unless(holdsText(field), "strings or arrays of strings");
      case NGRAM -> unless(Columns.isString(field), "strings");
      case LABEL_LIST ->
          unless(
              elementOf(field).flatMap(StoredType::of).isPresent(),
              "arrays of numbers, strings, bytes, booleans, dates or timestamps");
      case BLOOMFILTER ->
          unless(
              StoredType.of(field).isPresent()
                  && !Set.of(ArrowTypeID.Bool, ArrowTypeID.Decimal, ArrowTypeID.Duration)
                      .contains(field.getType().getTypeID()),
              "integers, floats, strings, bytes, dates or timestamps");
      default ->
          unless(
              StoredType.of(field).isPresent(),
              "numbers, strings, bytes, booleans, dates or timestamps");
    };
  }

  private static Optional<String> unless(boolean isMet, String need) {
    return isMet ? Optional.empty() : Optional.of(need);
  }

  private static Optional<Field> elementOf(Field field) {
    return field.getType() instanceof ArrowType.List
            || field.getType() instanceof ArrowType.LargeList
        ? Optional.of(field.getChildren().get(0))
        : Optional.empty();
  }
}
