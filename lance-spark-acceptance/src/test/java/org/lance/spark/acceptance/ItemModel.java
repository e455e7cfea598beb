package org.lance.spark.acceptance;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;

/**
 * The rows that a table should have. Each random change returns the rows, or the condition, with
 * which a writer makes the same change.
 */
final class ItemModel {
  static final int DIMENSION = 32;
  static final String COLUMNS =
      "id INT, cat STRING, n INT, z INT, v ARRAY<FLOAT>, body STRING, tags ARRAY<STRING>, name"
          + " STRING, code INT";

  /** Each column but the id has an index of another kind. The last four follow from {@code n}. */
  record Item(int id, String cat, int n, int z, List<Float> v) {
    @JsonAnyGetter
    Map<String, Object> derived() {
      Map<String, Object> columns = new LinkedHashMap<>();
      columns.put("body", "common w" + n % 50 + " x" + n % 7);
      columns.put("tags", List.of("t" + n % 20, "all"));
      columns.put("name", "name" + n);
      columns.put("code", n % 500);
      return columns;
    }

    Row toRow() {
      return RowFactory.create(
          Stream.concat(Stream.of(id, cat, n, z, v), derived().values().stream())
              .map(value -> value instanceof List<?> list ? list.toArray() : value)
              .toArray());
    }

    String text() {
      return "[" + id + "," + cat + "," + n + "," + z + "," + v.get(0).intValue() + "]";
    }
  }

  private final Map<Integer, Item> items = new TreeMap<>();
  private final List<Item> recent = new ArrayList<>();
  private final Random random;
  private int nextId;

  ItemModel(Random random) {
    this.random = random;
  }

  Stream<Item> items() {
    return items.values().stream();
  }

  boolean has(int id) {
    return items.containsKey(id);
  }

  int anyId() {
    return random.nextInt(nextId);
  }

  List<Item> append() {
    return put(IntStream.range(nextId, nextId + 300));
  }

  List<Item> merge() {
    return put(random.ints(300, 0, nextId + 100).distinct());
  }

  String update(int value) {
    int from = anyId();
    items.replaceAll(
        (id, item) ->
            item.n >= from && item.n < from + 200
                ? new Item(id, "new", value, value, item.v)
                : item);
    return "n >= " + from + " AND n < " + (from + 200);
  }

  String delete() {
    String cat = "c" + random.nextInt(4);
    int below = anyId();
    items.values().removeIf(item -> item.cat.equals(cat) && item.z < below);
    return "cat = '" + cat + "' AND z < " + below;
  }

  /** Gives these ids new values. */
  List<Item> put(IntStream ids) {
    List<Item> changed = new ArrayList<>();
    for (int id : ids.toArray()) {
      List<Float> vector =
          random.ints(DIMENSION, -100, 100).mapToObj(value -> (float) value).toList();
      changed.add(
          new Item(
              id, "c" + random.nextInt(4), random.nextInt(5000), id + random.nextInt(50), vector));
      nextId = Math.max(nextId, id + 1);
    }
    changed.forEach(item -> items.put(item.id, item));
    recent.addAll(changed.subList(0, 5));
    return changed;
  }

  /** Up to half of the sample are rows that were written lately. */
  List<Item> sample(int size) {
    List<Item> sample =
        new ArrayList<>(recent.subList(Math.max(0, recent.size() - size / 2), recent.size()));
    sample.removeIf(item -> !items.containsKey(item.id) || !items.get(item.id).v.equals(item.v));
    List<Item> all = List.copyOf(items.values());
    random.ints(size - sample.size(), 0, all.size()).mapToObj(all::get).forEach(sample::add);
    return sample;
  }
}
