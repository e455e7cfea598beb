package org.lance.spark.join.match;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.catalyst.analysis.TypeCoercion;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.types.DataType;
import org.lance.spark.catalyst.Casts;
import org.lance.spark.catalyst.Scala;

/**
 * A test that a right row must pass against its left row, before the nearest are chosen.
 *
 * @param left an expression over the left row
 * @param right an expression of the same type over the right row
 */
public record JoinKey(Kind kind, Expression left, Expression right) implements Serializable {
  public enum Kind {
    /** SQL's {@code =}. */
    MATCHING,
    /** SQL's {@code <>}. */
    DIFFERING,
    /** Like {@link #DIFFERING}, but a NULL differs from everything. */
    EXCLUDING
  }

  /** Returns the key of two columns, cast to their common type. */
  public static JoinKey of(Kind kind, Attribute left, Attribute right) {
    scala.Option<DataType> common =
        left.dataType().sameType(right.dataType())
            ? scala.Option.apply(left.dataType())
            : TypeCoercion.findWiderTypeWithoutStringPromotion(
                Scala.list(List.of(left.dataType(), right.dataType())));
    if (common.isEmpty() || !RowOrdering.isOrderable(common.get())) {
      throw new IllegalArgumentException(
          (kind == Kind.EXCLUDING ? "excludeSelf" : kind.name().toLowerCase(Locale.ROOT))
              + " needs two keys of one comparable type, but "
              + left.name()
              + " is "
              + left.dataType().sql()
              + " and "
              + right.name()
              + " is "
              + right.dataType().sql()
              + ".");
    }
    return new JoinKey(kind, Casts.to(common.get(), left), Casts.to(common.get(), right));
  }

  public boolean isMatching() {
    return kind == Kind.MATCHING;
  }

  /** Whether a right row passes a key that is not a matching one. It is never NULL. */
  Expression differs() {
    Expression equal = new EqualTo(left, right);
    return new Not(
        new Coalesce(
            Scala.list(
                List.of(
                    equal,
                    kind == Kind.EXCLUDING ? Literal.FalseLiteral() : Literal.TrueLiteral()))));
  }
}
