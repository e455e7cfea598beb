package org.lance.spark.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.Ref;
import org.lance.spark.testing.OtherWriter;
import org.lance.spark.testing.SparkSuite;

/** Branches that another program has made, opened by their paths. */
class BranchTest extends SparkSuite {
  private String dev;

  @BeforeEach
  void twoVersions() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 3, 1, 1)");
    sql("DELETE FROM t WHERE id = 0");
    dev = "lance.`" + pathOf("t") + "/tree/dev`";
  }

  private static void branch(String table, String name) {
    new OtherWriter(table).run(main -> main.createBranch(name, Ref.ofMain()).close());
  }

  @Test
  void aBranchHasItsOwnTags() {
    branch(pathOf("t"), "dev");
    sql("ALTER TABLE t CREATE TAG trunk");
    sql("INSERT OVERWRITE %s VALUES (7)", dev);
    sql("ALTER TABLE %s CREATE TAG twig", dev);
    sql("INSERT OVERWRITE %s VALUES (8)", dev);
    sql("INSERT OVERWRITE %s VALUES (9)", dev);

    sql("VACUUM %s RETAIN 0 HOURS", dev);

    assertThat(tags(dev)).isEqualTo(tags("t")).containsExactly("[trunk,2]", "[twig,3]");
    assertThat(rows("SELECT * FROM %s VERSION AS OF 'twig'", dev)).containsExactly("[7]");
    assertThat(new File(pathOf("t"), "tree/dev/data").list()).hasSize(2);
    assertThat(rows("SELECT * FROM t")).containsExactly("[1]", "[2]");

    assertRefused("ALTER TABLE " + dev + " CREATE TAG trunk", "has a tag trunk already");
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "file://%s", "%s/"})
  void vacuumOfTheParentKeepsWhatABranchInherited(String spelling) {
    branch(spelling.formatted(pathOf("t")), "dev");
    sql("INSERT INTO %s VALUES (7)", dev);
    sql("INSERT OVERWRITE t VALUES (8)");
    sql("INSERT OVERWRITE t VALUES (9)");

    sql(
        "VACUUM t WITH (before_version = 9, delete_unverified = true, error_if_tagged_old_versions"
            + " = true)");

    assertThat(rows("SELECT * FROM %s", dev)).containsExactly("[1]", "[2]", "[7]");
    assertThat(new File(pathOf("t"), "data").list()).hasSize(2);
    assertThat(rows("SHOW TAGS FROM t")).isEmpty();
  }

  @Test
  void aTagOfTheParentDoesNotExposeWhatABranchInherited() {
    sql("ALTER TABLE t CREATE TAG first AS OF VERSION 1");
    sql("INSERT OVERWRITE t VALUES (7)");
    branch(pathOf("t"), "dev");
    sql("INSERT OVERWRITE t VALUES (8)");
    sql("INSERT OVERWRITE t VALUES (9)");
    sql("VACUUM t RETAIN 0 HOURS");
    assertThat(rows("SELECT * FROM %s", dev)).containsExactly("[7]");
    assertThat(new File(pathOf("t"), "data").list()).hasSize(3);
  }

  @Test
  void vacuumOfABranchKeepsWhatItsOwnBranchInherited() {
    branch(pathOf("t"), "dev");
    sql("INSERT OVERWRITE %s VALUES (7)", dev);
    new OtherWriter("file://" + pathOf("t") + "/tree/dev")
        .run(parent -> parent.createBranch("fix", Ref.ofBranch("dev")).close());
    sql("INSERT OVERWRITE %s VALUES (8)", dev);
    sql("VACUUM %s RETAIN 0 HOURS", dev);
    assertThat(rows("SELECT * FROM lance.`%s/tree/fix`", pathOf("t"))).containsExactly("[7]");
  }

  @Test
  void droppingABranchLeavesTheTable() {
    branch(pathOf("t"), "dev");
    sql("ALTER TABLE %s CREATE TAG x", dev);
    sql("DROP TABLE %s", dev);
    sql("ALTER TABLE t CREATE TAG x");
    branch(pathOf("t"), "dev");
    assertThat(rows("SELECT * FROM t")).containsExactly("[1]", "[2]");
  }

  @Test
  void automaticCleanupRunsOnlyWhileNoBranchIsAtRisk() {
    String cleanUp =
        " SET TBLPROPERTIES ('lance.auto_cleanup.interval' = '1', 'lance.auto_cleanup.older_than' ="
            + " '0s')";
    branch(pathOf("t"), "dev");
    sql("INSERT OVERWRITE t VALUES (7)");
    sql("ALTER TABLE t" + cleanUp);
    sql("INSERT INTO t VALUES (8)");
    sql("ALTER TABLE t CREATE INDEX i USING btree (id)");
    sql("OPTIMIZE t");

    assertThat(rows("SELECT * FROM %s", dev)).containsExactly("[1]", "[2]");
    assertThat(rows("SHOW TAGS FROM t")).isEmpty();

    sql("DROP TABLE %s", dev);
    sql("INSERT INTO t VALUES (9)");

    assertThat(rows("SHOW VERSIONS FROM t")).hasSizeLessThanOrEqualTo(2);
  }
}
