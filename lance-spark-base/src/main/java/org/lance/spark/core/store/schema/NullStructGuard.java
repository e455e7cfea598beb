package org.lance.spark.core.store.schema;

import static org.lance.spark.core.store.schema.Columns.containsList;
import static org.lance.spark.core.store.schema.Columns.isList;

import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Refuses rows that lance-core 7.0.0 writes correctly but decodes wrongly, which shifts values or
 * aborts the JVM.
 *
 * <p>The bug is in Lance's layout for pages of wide or sparse values. A <em>gap</em> is an entry
 * with no leaf value: a NULL list, an empty list or a NULL struct. For each level of NULL structs
 * above a list, the decoder mistakes one more kind of gap below it for a value: first NULL lists,
 * then empty lists, then inner NULL structs. Only the encoder knows where pages end, so the guard
 * considers all the rows of a writer together.
 */
public final class NullStructGuard {
  private static final int WIDE_BYTES = 256;

  /**
   * A page is sparse when its repetition and definition levels take more bits than this per value.
   */
  private static final int SPARSE_BITS = 32;

  private final List<Layer> columns;
  private final int rowsPerFile;
  private long rows;

  public NullStructGuard(Schema schema, int rowsPerFile) {
    this.columns =
        schema.getFields().stream()
            .filter(NullStructGuard::isAtRisk)
            .map(field -> new Layer(field, List.of()))
            .toList();
    this.rowsPerFile = rowsPerFile;
  }

  public static boolean isAtRisk(Field field) {
    return (isStruct(field) && field.isNullable() && containsList(field))
        || field.getChildren().stream().anyMatch(NullStructGuard::isAtRisk);
  }

  public void check(VectorSchemaRoot batch) {
    for (Layer column : columns) {
      FieldVector vector = batch.getVector(column.field.getName());
      for (int row = 0; row < batch.getRowCount(); row++) {
        column.count(vector, row);
        if (row + 1 == batch.getRowCount() || (rows + row + 1) % rowsPerFile == 0) {
          column.checkRun();
        }
      }
    }
    rows += batch.getRowCount();
  }

  private static boolean isStruct(Field field) {
    return field.getType() instanceof ArrowType.Struct;
  }

  /**
   * Statistics of one nesting level of a column. The counts are for the current run of rows, which
   * no page boundary divides; the flags are for all rows so far.
   */
  private static final class Layer {
    private final Field field;
    private final List<Layer> ancestors;
    private final List<Layer> children = new ArrayList<>();
    private long gaps;
    private long values;
    private boolean hadNull;
    private boolean hadEmpty;
    private boolean hadValue;
    private boolean wideOrSparse;

    Layer(Field field, List<Layer> ancestors) {
      this.field = field;
      this.ancestors = ancestors;
      if (isList(field) || isStruct(field)) {
        List<Layer> path = new ArrayList<>(ancestors);
        path.add(this);
        field.getChildren().forEach(child -> children.add(new Layer(child, path)));
      }
    }

    void count(FieldVector vector, int slot) {
      if (children.isEmpty()) {
        values++;
        hadValue = true;
        wideOrSparse |= isWide(vector, slot);
      } else if (vector.isNull(slot)) {
        gaps++;
        hadNull = true;
      } else if (vector instanceof ListVector list) {
        int end = list.getElementEndIndex(slot);
        if (list.getElementStartIndex(slot) == end) {
          gaps++;
          hadEmpty = true;
        }
        for (int element = list.getElementStartIndex(slot); element < end; element++) {
          children.get(0).count(list.getDataVector(), element);
        }
      } else {
        for (int i = 0; i < children.size(); i++) {
          children.get(i).count((FieldVector) ((StructVector) vector).getChildByOrdinal(i), slot);
        }
      }
    }

    void checkRun() {
      children.forEach(Layer::checkRun);
      if (children.isEmpty()) {
        long levels = values + ancestors.stream().mapToLong(layer -> layer.gaps).sum();
        wideOrSparse |= levels * bitsPerLevel() > values * SPARSE_BITS;
        if (hadValue && wideOrSparse && hasMisreadGap()) {
          throw new IllegalArgumentException(
              "The column "
                  + ancestors.get(0).field.getName()
                  + " mixes NULL structs with NULL or empty lists inside them, and its lists are"
                  + " sparse or hold long values. Lance would read that back wrongly, so nothing"
                  + " was changed. Store a struct of NULLs in place of each NULL struct.");
        }
      }
      gaps = 0;
      values = 0;
    }

    private int bitsPerLevel() {
      long lists = ancestors.stream().filter(layer -> isList(layer.field)).count();
      return 2 * Long.SIZE
          - Long.numberOfLeadingZeros(lists)
          - Long.numberOfLeadingZeros(1 + ancestors.size() + lists);
    }

    /**
     * Whether the ancestors of this leaf have had a gap that Lance would misread. An empty list
     * directly under the only NULL struct is safe, since one level of NULL structs affects only
     * NULL lists.
     */
    private boolean hasMisreadGap() {
      int innermostList = ancestors.size() - 1;
      while (innermostList >= 0 && !isList(ancestors.get(innermostList).field)) {
        innermostList--;
      }
      int nullStruct = -1;
      for (int depth = 0; depth <= innermostList; depth++) {
        Layer layer = ancestors.get(depth);
        if (nullStruct >= 0 && (layer.hadNull || (layer.hadEmpty && depth > nullStruct + 1))) {
          return true;
        }
        if (layer.hadNull && isStruct(layer.field)) {
          nullStruct = depth;
        }
      }
      return false;
    }

    private static boolean isWide(FieldVector vector, int slot) {
      if (vector instanceof BaseVariableWidthVector text) {
        return text.getValueLength(slot) >= WIDE_BYTES;
      }
      return vector instanceof BaseLargeVariableWidthVector
          || vector instanceof FixedSizeListVector;
    }
  }
}
