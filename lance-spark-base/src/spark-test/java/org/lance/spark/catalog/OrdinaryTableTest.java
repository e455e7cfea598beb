package org.lance.spark.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.SQLUserDefinedType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** What users expect of any table, and what jobs for the lance-format connector use. */
class OrdinaryTableTest extends SparkSuite {
  @Test
  @EverySpark
  void defaultsFillNewAndOldRows() {
    sql("CREATE TABLE t (id INT, s STRING NOT NULL DEFAULT 'a' || 'b')");
    sql("INSERT INTO t (id) VALUES (1)");
    sql("ALTER TABLE t ADD COLUMNS (n BIGINT DEFAULT 7, other DATE)");
    sql("ALTER TABLE t ALTER COLUMN s SET DEFAULT 'c'");
    sql("ALTER TABLE t ALTER COLUMN n DROP DEFAULT");
    sql("INSERT INTO t VALUES (2, DEFAULT, DEFAULT, NULL)");

    assertThat(rows("SELECT * FROM t")).containsExactly("[1,ab,7,null]", "[2,c,null,null]");
    assertThat(sql("SHOW CREATE TABLE t").first().getString(0))
        .contains("DEFAULT 'c'")
        .containsOnlyOnce("DEFAULT");
  }

  @Test
  @EverySpark
  void partitionsAreListedDroppedAndTruncated() {
    sql("CREATE TABLE t AS SELECT 0L AS id, 'a' AS r, 0 AS y UNION ALL SELECT 1, NULL, 0");
    sql("OPTIMIZE t");
    sql("ALTER TABLE t SET TBLPROPERTIES ('lance.partition.columns' = 'r,y')");
    sql("INSERT INTO t VALUES (2, 'a', 1), (3, 'b', 1), (4, 'b', 2), (5, 'c', 2)");
    assertThat(rows("SHOW PARTITIONS t PARTITION (r = 'a')"))
        .containsExactly("[r=a/y=0]", "[r=a/y=1]");

    sql("ALTER TABLE t DROP PARTITION (r = 'a', y = 0), PARTITION (r = 'c', y = 2)");
    sql("TRUNCATE TABLE t PARTITION (r = 'b')");

    assertThat(rows("SELECT id FROM t")).containsExactly("[1]", "[2]");
    assertRefused("ALTER TABLE t DROP PARTITION (r = 'z', y = 0)", "PARTITIONS_NOT_FOUND");
    assertRefused("ALTER TABLE t ADD PARTITION (r = 'z', y = 0)", "INSERT");
  }

  @Test
  void wideningKeepsValuesIndexesAndComments() {
    sql("CREATE TABLE t (n INT COMMENT 'c', f FLOAT, k INT) PARTITIONED BY (k)");
    sql("INSERT INTO t SELECT id, id / 4, id % 2 FROM range(20000)");
    sql("DELETE FROM t WHERE n % 3 = 0");
    sql("ALTER TABLE t CREATE INDEX i USING btree (n)");

    sql("ALTER TABLE t ALTER COLUMN n TYPE BIGINT");
    sql("ALTER TABLE t ALTER COLUMN f TYPE DOUBLE");
    sql("ALTER TABLE t ALTER COLUMN k TYPE BIGINT");
    sql("INSERT INTO t VALUES (5000000000, 0.1, 0)");

    assertThat(rows("SELECT * FROM t WHERE n > 19998"))
        .containsExactly("[19999,4999.75,1]", "[5000000000,0.1,0]");
    assertThat(spark.table("t").schema().toDDL())
        .isEqualTo("n BIGINT COMMENT 'c',f DOUBLE,k BIGINT");
    assertThat(rows("SHOW INDEX IN t"))
        .hasSize(2)
        .anyMatch(index -> index.startsWith("[i,[n],btree,2,"));
    assertRefused("ALTER TABLE t ALTER COLUMN n TYPE STRING", "A top-level integer");
    assertThat(rows("ALTER TABLE t DROP INDEX I")).containsExactly("[i,dropped]");
  }

  @Test
  void aPrimaryKeyIsSetOnce() {
    sql("CREATE TABLE t (a INT NOT NULL, b STRING NOT NULL, c INT)");
    assertRefused("ALTER TABLE t SET UNENFORCED PRIMARY KEY (c)", "NOT NULL");

    assertThat(rows("ALTER TABLE t SET UNENFORCED PRIMARY KEY (B, a)"))
        .containsExactly("[OK,b, a]");
    sql("INSERT INTO t VALUES (1, 'x', 1)");

    assertThat(
            otherWriter("t")
                .<List<String>>call(
                    table ->
                        table.getLanceSchema().getUnenforcedPrimaryKey().stream()
                            .map(field -> field.getName())
                            .toList()))
        .containsExactly("b", "a");
    assertRefused("ALTER TABLE t SET UNENFORCED PRIMARY KEY (a)", "only once");
    assertRefused("ALTER TABLE t ALTER COLUMN a DROP NOT NULL", "primary key");
  }

  @Test
  @EverySpark
  void aJobNeedsNeitherAFormatNorTheDefaultNamespace() {
    sql("SELECT 'x' AS s, binary('y') AS b")
        .write()
        .option("use_large_var_types", true)
        .saveAsTable("default.t");

    assertThat(rows("SHOW TBLPROPERTIES default.t").toString())
        .contains("s.arrow.large_var_char", "b.arrow.large_var_binary");
    assertRefused("CREATE TABLE p USING parquet AS SELECT 1 AS id", "USING lance");
  }

  @Test
  void withoutPurgeOnDropOnlyPurgeDeletesFiles() {
    set("spark.sql.catalog.lance.purge_on_drop", false);
    for (String table : List.of("kept", "purged", "default.kept")) {
      sql("CREATE TABLE " + table + " AS SELECT 1 AS id");
      sql("DROP TABLE " + table + (table.equals("purged") ? " PURGE" : ""));
      assertThat(spark.catalog().tableExists(table)).isFalse();
    }

    assertThat(otherWriter("kept").scan()).hasSize(1);
    assertThat(new File(pathOf("purged"))).doesNotExist();
    assertThat(rows("SHOW TABLES")).isEmpty();
    sql("CREATE TABLE default.kept AS SELECT 2 AS id");
    assertThat(rows("SELECT * FROM default.kept")).containsExactly("[2]");
    assertRefused("CREATE TABLE kept AS SELECT 2 AS id", "kept.lance` PURGE");
    sql("DROP TABLE lance.`%s` PURGE", pathOf("kept"));
    sql("CREATE TABLE kept AS SELECT 2 AS id");
  }

  @Test
  void optimizeTakesNoMoreFragmentsThanItIsAllowed() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 50, 1, 5)");

    assertThat(
            rows(
                "OPTIMIZE t WITH (max_source_fragments = 3, num_threads = 2, batch_size = 4,"
                    + " defer_index_remap = true)"))
        .containsExactly("[3,1,3,1]");
  }

  @Test
  void encodingHintsReachLanceAndAbortNothing() {
    sql(
        "CREATE TABLE t (s STRING, f FLOAT, b BOOLEAN) TBLPROPERTIES ('s.lance.compression' ="
            + " 'fsst', 's.lance.structural-encoding' = 'miniblock', 'f.lance.structural-encoding'"
            + " = 'fullzip', 'f.lance.bss' = 'on', 'f.lance.rle-threshold' = '0.5',"
            + " 'b.lance.structural-encoding' = 'fullzip')");
    sql(
        "INSERT INTO t SELECT base64(aes_encrypt(repeat('a', 5800) || id, '0123456789abcdef')),"
            + " nullif(id, 3), true FROM range(0, 50, 1, 1)");

    assertThat(rows("SELECT count(DISTINCT s), sum(f), count_if(b) FROM t"))
        .containsExactly("[50,1222.0,50]");
    assertThat(otherWriter("t").<String>call(table -> table.getSchema().toJson()))
        .contains("fsst", "miniblock", "lance-encoding:bss", "rle-threshold");
    assertRefused("INSERT INTO t VALUES (repeat('a', 99999), 0, true)", "miniblock");
  }

  /** A user-defined type, stored as an array. */
  public static final class PointType extends UserDefinedType<Point> {
    private static final long serialVersionUID = 1;

    @Override
    public DataType sqlType() {
      return DataTypes.createArrayType(DataTypes.IntegerType, false);
    }

    @Override
    public Object serialize(Point point) {
      return ArrayData.toArrayData(new int[] {point.x, point.y});
    }

    @Override
    public Point deserialize(Object stored) {
      return new Point(((ArrayData) stored).getInt(0), ((ArrayData) stored).getInt(1));
    }

    @Override
    public Class<Point> userClass() {
      return Point.class;
    }
  }

  @SQLUserDefinedType(udt = PointType.class)
  public record Point(int x, int y) implements Serializable {}

  @Test
  @EverySpark
  void aUserDefinedTypeComesBack() throws Exception {
    Dataset<Row> points =
        spark.createDataFrame(
            List.of(RowFactory.create(1, new Point(1, 2)), RowFactory.create(2, null)),
            new StructType().add("id", "int").add("p", new PointType()));
    points.writeTo("t").create();
    points.writeTo("t").append();

    assertThat(spark.table("t").schema().apply("p").dataType()).isInstanceOf(PointType.class);
    assertThat(rows("SELECT * FROM t")).isEqualTo(Results.rows(points.union(points)));
  }

  @Test
  void aMissingCatalogClientIsNamed() {
    set("spark.sql.catalog.lance.impl", "hive2");

    assertRefused("SHOW TABLES", "org.lance:lance-namespace-hive2");
  }

  @Test
  @EverySpark
  void aDefaultIsCastToItsColumnsType() {
    sql("CREATE TABLE dated (id INT, d DATE DEFAULT '2020-01-02')");
    sql("INSERT INTO dated (id) VALUES (1)");
    sql(
        "ALTER TABLE dated ADD COLUMNS (e DATE DEFAULT '2021-03-04', s STRUCT<a: INT> DEFAULT"
            + " struct(5))");

    assertThat(rows("SELECT * FROM dated")).containsExactly("[1,2020-01-02,2021-03-04,[5]]");
  }
}
