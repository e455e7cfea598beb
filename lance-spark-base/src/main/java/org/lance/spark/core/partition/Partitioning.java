package org.lance.spark.core.partition;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.lance.spark.core.zone.FragmentInfo;

/** Whether a scan's rows can be reported to the engine as grouped by key. */
public sealed interface Partitioning extends Serializable {

  /** The outcome as EXPLAIN shows it. */
  String describe();

  /** Each fragment that the scan reads holds one key. */
  record Keyed(List<String> columns, Map<Integer, PartitionKey> keyOfFragment)
      implements Partitioning {
    public Keyed {
      columns = List.copyOf(columns);
      keyOfFragment = Map.copyOf(keyOfFragment);
      for (PartitionKey key : keyOfFragment.values()) {
        if (key.values().size() != columns.size()) {
          throw new IllegalArgumentException(
              key + " does not have one value for each of " + columns);
        }
      }
    }

    public PartitionKey keyOf(FragmentInfo fragment) {
      return requireNonNull(keyOfFragment.get(fragment.id()));
    }

    /** The same fragments, keyed by those of the columns that are among {@code kept}. */
    Keyed retaining(Collection<String> kept) {
      int[] places =
          IntStream.range(0, columns.size()).filter(i -> kept.contains(columns.get(i))).toArray();
      if (places.length == columns.size()) {
        return this;
      }
      Map<Integer, PartitionKey> narrowed = new HashMap<>();
      keyOfFragment.forEach(
          (fragment, key) ->
              narrowed.put(
                  fragment,
                  new PartitionKey(Arrays.stream(places).mapToObj(key.values()::get).toList())));
      return new Keyed(Arrays.stream(places).mapToObj(columns::get).toList(), narrowed);
    }

    int keyCount() {
      return new HashSet<>(keyOfFragment.values()).size();
    }

    @Override
    public String describe() {
      return keyCount() + " keys of (" + String.join(", ", columns) + ")";
    }
  }

  /**
   * The table is partitioned, but this scan does not report it.
   *
   * @param tableAtFault whether the table needs mending, rather than the query or a setting
   */
  record Declined(String reason, boolean tableAtFault) implements Partitioning {
    @Override
    public String describe() {
      return "not reported (" + reason + ")";
    }
  }

  /** The table declares no partition columns. */
  record Undeclared() implements Partitioning {
    @Override
    public String describe() {
      return "none";
    }
  }
}
