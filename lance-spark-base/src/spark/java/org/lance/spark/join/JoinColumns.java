package org.lance.spark.join;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.lance.spark.catalyst.Casts;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.ColumnProperties;
import org.lance.spark.join.match.JoinKey;

/** Finds the columns of one side of a join by their names. */
public record JoinColumns(String side, List<Attribute> all) {
  public static JoinColumns of(String side, LogicalPlan plan) {
    return new JoinColumns(side, Scala.toJava(plan.output()));
  }

  public Attribute named(String name) {
    List<Attribute> matches =
        all.stream().filter(column -> ColumnNames.same(column.name(), name)).distinct().toList();
    if (matches.size() > 1) {
      throw new IllegalArgumentException(
          "More than one column is named " + name + ". Rename all but one.");
    }
    return matches.stream()
        .findFirst()
        .orElseThrow(
            () ->
                ColumnNames.unknown(
                    name,
                    "on the " + side + " side of the join",
                    DataTypeUtils.fromAttributes(Scala.list(all))));
  }

  public Attribute vector(String name) {
    Attribute column = named(name);
    if (!holdsFractions(column)) {
      throw new IllegalArgumentException(
          "The vector column "
              + name
              + " must be ARRAY<FLOAT>, but is "
              + column.dataType().sql()
              + ". Cast it. ARRAY<DOUBLE> works too.");
    }
    return column;
  }

  /** Returns the only vector column or, if there is none, the only array of floats or doubles. */
  public Optional<Attribute> defaultVector() {
    List<Attribute> arrays = all.stream().filter(JoinColumns::holdsFractions).distinct().toList();
    List<Attribute> vectors =
        arrays.stream()
            .filter(column -> column.metadata().contains(ColumnProperties.VECTOR_LENGTH))
            .toList();
    List<Attribute> candidates = vectors.isEmpty() ? arrays : vectors;
    return candidates.size() == 1 ? Optional.of(candidates.get(0)) : Optional.empty();
  }

  /** Explains why there is no {@link #defaultVector}. */
  public String whyNoDefault() {
    List<String> arrays =
        all.stream().filter(JoinColumns::holdsFractions).map(Attribute::name).toList();
    return "The "
        + side
        + " side has "
        + (arrays.isEmpty()
            ? "no array of floats or doubles."
            : "several arrays of floats or doubles: " + String.join(", ", arrays) + ".");
  }

  /**
   * Returns the query of a left row: its vector as floats, or NULL if a NULL key keeps it from
   * matching.
   */
  public static Expression query(Attribute vector, List<JoinKey> keys) {
    Expression floats = Casts.to(DataTypes.createArrayType(DataTypes.FloatType), vector);
    return keys.stream()
        .filter(key -> key.kind() != JoinKey.Kind.EXCLUDING && key.left().nullable())
        .<Expression>map(key -> new IsNull(key.left()))
        .reduce(Or::new)
        .<Expression>map(anyNull -> new If(anyNull, new Literal(null, floats.dataType()), floats))
        .orElse(floats);
  }

  static boolean holds(Expression array, DataType element) {
    return array.dataType() instanceof ArrayType type && type.elementType().equals(element);
  }

  private static boolean holdsFractions(Attribute column) {
    return holds(column, DataTypes.FloatType) || holds(column, DataTypes.DoubleType);
  }
}
