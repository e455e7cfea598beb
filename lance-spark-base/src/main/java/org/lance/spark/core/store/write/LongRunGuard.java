package org.lance.spark.core.store.write;

import static org.lance.spark.core.store.schema.Columns.isList;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.spark.core.store.schema.Columns;

/**
 * Finds where a data file must end, so that no long run of NULL or empty lists overflows a
 * mini-block.
 *
 * <p>From format 2.1 on, Lance stores a page of small values in mini-blocks of up to 4,096 values.
 * A block also holds a repetition and a definition level for each value, and for each <em>gap</em>
 * (a NULL or empty list) among them. Too many levels make the file unreadable, or abort the JVM.
 * Lance avoids mini-blocks for a page that is sparse as a whole, so the danger is a long run of
 * gaps in a page that is otherwise dense. Only the encoder knows where pages end, so any range of a
 * file's rows counts as a possible page.
 */
public final class LongRunGuard {
  private final List<ListPath> paths = new ArrayList<>();

  public LongRunGuard(Schema schema, String fileFormat) {
    if (!fileFormat.equals("2.0")) {
      schema.getFields().forEach(column -> addPaths(column, List.of()));
    }
  }

  /** The top-level columns that hold lists. */
  public List<String> columns() {
    return paths.stream().map(ListPath::column).distinct().toList();
  }

  /**
   * Adds a batch to the file. Returns a column if the file cannot take the batch, and the guard
   * must then not be used again.
   */
  public Optional<String> overflowingColumn(VectorSchemaRoot batch) {
    return paths.stream()
        .filter(path -> path.overflowsWith(batch))
        .map(ListPath::column)
        .findFirst();
  }

  private void addPaths(Field field, List<Field> ancestors) {
    List<Field> path = Stream.concat(ancestors.stream(), Stream.of(field)).toList();
    if (isList(field) && holdsLeaf(field)) {
      paths.add(new ListPath(path));
    }
    field.getChildren().forEach(child -> addPaths(child, path));
  }

  /**
   * Whether a field has a leaf with no further list in between. All such leaves have the same
   * levels.
   */
  private static boolean holdsLeaf(Field field) {
    return field.getChildren().isEmpty()
        || field.getChildren().stream().anyMatch(child -> !isList(child) && holdsLeaf(child));
  }

  private static int depthOf(Field field) {
    return 1
        + field.getChildren().stream()
            .filter(child -> !isList(child))
            .mapToInt(LongRunGuard::depthOf)
            .max()
            .orElse(0);
  }

  /** The fields from a column down to one of its lists. */
  private static final class ListPath {
    private final List<Field> fields;
    private final LevelCount levels;

    ListPath(List<Field> fields) {
      this.fields = fields;
      int lists = (int) fields.stream().filter(Columns::isList).count();
      this.levels =
          new LevelCount(lists, fields.size() - 1 + depthOf(fields.get(fields.size() - 1)));
    }

    String column() {
      return fields.get(0).getName();
    }

    boolean overflowsWith(VectorSchemaRoot batch) {
      List<FieldVector> lists = new ArrayList<>();
      FieldVector vector = batch.getVector(column());
      for (int depth = 0; depth < fields.size(); depth++) {
        if (depth > 0) {
          int child = fields.get(depth - 1).getChildren().indexOf(fields.get(depth));
          vector = vector.getChildrenFromFields().get(child);
        }
        if (isList(fields.get(depth))) {
          lists.add(vector);
        }
      }
      count(lists, 0, 0, batch.getRowCount());
      return levels.mayOverflow();
    }

    private void count(List<FieldVector> lists, int depth, int firstSlot, int endSlot) {
      FieldVector list = lists.get(depth);
      for (int slot = firstSlot; slot < endSlot; slot++) {
        int start = offset(list, slot);
        int end = offset(list, slot + 1);
        if (start == end || list.isNull(slot)) {
          levels.addGap();
        } else if (depth + 1 < lists.size()) {
          count(lists, depth + 1, start, end);
        } else {
          levels.addValues(end - start);
        }
      }
    }

    private static int offset(FieldVector list, int slot) {
      return list instanceof LargeListVector
          ? (int) list.getOffsetBuffer().getLong((long) slot * Long.BYTES)
          : list.getOffsetBuffer().getInt((long) slot * Integer.BYTES);
    }
  }
}
