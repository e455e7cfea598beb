package org.lance.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.command.ExplainCommand;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.testing.SparkSuite;

/** Runs each page's SQL in an empty catalog, and compares the results with those on the page. */
class DocsTest extends SparkSuite {
  /** Each must match the start of a line in some SQL block. */
  private static final List<String> STATEMENTS =
      List.of(
          "CREATE TABLE \\w+ \\(",
          "CREATE TABLE \\w+ AS SELECT",
          "CREATE OR REPLACE TABLE",
          "CREATE NAMESPACE",
          "SHOW NAMESPACES",
          "DESCRIBE NAMESPACE",
          "USE",
          "DROP NAMESPACE",
          "SHOW TABLES",
          "SHOW TBLPROPERTIES",
          "DESCRIBE \\w+;",
          "INSERT INTO",
          "INSERT OVERWRITE \\w+ (VALUES|SELECT)",
          "INSERT OVERWRITE \\w+ PARTITION",
          "UPDATE",
          "DELETE FROM",
          "MERGE INTO",
          "TRUNCATE TABLE",
          "DROP TABLE",
          "ALTER TABLE \\w+ ADD COLUMNS",
          "ALTER TABLE \\w+ DROP COLUMNS",
          "ALTER TABLE \\w+ RENAME COLUMN",
          "ALTER TABLE \\w+ ALTER COLUMN \\w+ COMMENT",
          "ALTER TABLE \\w+ ALTER COLUMN \\w+ DROP NOT NULL",
          "ALTER TABLE \\w+ SET TBLPROPERTIES",
          "ALTER TABLE \\w+ UNSET TBLPROPERTIES",
          "ALTER TABLE \\w+ CREATE INDEX",
          "ALTER TABLE \\w+ OPTIMIZE INDEX",
          "ALTER TABLE \\w+ DROP INDEX",
          "ALTER TABLE \\w+ CREATE TAG",
          "ALTER TABLE \\w+ DROP TAG",
          "ALTER TABLE \\w+ CREATE BRANCH",
          "ALTER TABLE \\w+ DROP BRANCH",
          "ALTER TABLE \\w+ ADD COLUMNS \\w+ FROM",
          "ALTER TABLE \\w+ UPDATE COLUMNS",
          "SHOW BRANCHES",
          "SHOW INDEXES",
          "SHOW VERSIONS",
          "SHOW TAGS",
          "SELECT [^;]* VERSION AS OF",
          "SELECT [^;]* TIMESTAMP AS OF",
          "RESTORE TABLE",
          "OPTIMIZE",
          "VACUUM",
          "SELECT [^;]* APPROX NEAREST",
          "SELECT [^;]*nearest_join",
          "SELECT [^;]*HYBRID_SEARCH",
          "EXPLAIN");

  /** Each must be in some example's output. */
  private static final List<String> EXPLAIN_LINES =
      List.of("LanceScan", "not pruned: ", " keys of (", "LanceNearestJoin");

  static Stream<ManualPage> pagesWithSql() throws IOException {
    return ManualPage.all().stream().filter(page -> !page.examples().isEmpty());
  }

  @ParameterizedTest
  @MethodSource("pagesWithSql")
  void theSqlPrintsWhatThePageShows(ManualPage page) {
    for (ManualPage.Example example : page.examples()) {
      List<String> results = example.statements().stream().map(text -> render(sql(text))).toList();
      assertThat(results)
          .as("%s must end with a statement that shows the effect:%n%s", page, example.sql())
          .last()
          .isNotEqualTo("");
      assertThat(withoutPadding(withPlaceholders(String.join("\n", results))))
          .as("the output of this block of %s:%n%s", page, example.sql())
          .isEqualTo(withoutPadding(example.output()));
    }
  }

  @Test
  void everyStatementHasAnExample() throws IOException {
    List<ManualPage.Example> examples =
        pagesWithSql().flatMap(page -> page.examples().stream()).toList();
    String sql = String.join("\n", examples.stream().map(ManualPage.Example::sql).toList());
    String output = String.join("\n", examples.stream().map(ManualPage.Example::output).toList());

    assertThat(STATEMENTS)
        .filteredOn(start -> !Pattern.compile("(?m)^" + start).matcher(sql).find())
        .as("statements with no example")
        .isEmpty();
    assertThat(EXPLAIN_LINES)
        .filteredOn(line -> !output.contains(line))
        .as("lines of EXPLAIN with no example")
        .isEmpty();
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    for (ManualPage page : ManualPage.all()) {
      for (ManualPage.Link link : page.links()) {
        assertThat(link.target()).as("a link in %s", page).exists();
        if (!link.anchor().isEmpty()) {
          assertThat(new ManualPage(link.target()).anchors())
              .as("%s in %s", link, page)
              .contains(link.anchor());
        }
      }
    }
  }

  /** Prints a result as {@code bin/lance-sql} does, but nothing where that prints OK. */
  private static String render(Dataset<Row> result) {
    if (result.schema().isEmpty()) {
      return "";
    }
    return result.queryExecution().analyzed() instanceof ExplainCommand
        ? result.first().getString(0)
        : ((org.apache.spark.sql.classic.Dataset<Row>) result).showString(1000, 0, false);
  }

  /** Replaces the values that vary between runs or machines, each only where it is expected. */
  private String withPlaceholders(String output) {
    return output
        .replace(folder.toString(), "<root>")
        .replaceAll("(?<=\\w#)\\d+", "<id>")
        .replaceAll("(?<=kernel: )(simd|plain)", "<kernel>")
        .replaceAll("(?<=\\|)\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:[\\d.]+", "<time>")
        .replaceAll("(?m)(?<=\\|1\\d{9}\\|)\\d{1,9}(?= *\\|$)", "<bytes>")
        .replaceAll("(?<=\\|)1\\d{9}(?=\\|)", "<time>")
        .replaceAll("(\\|bytes_removed\\|.*\\n.*\\n\\|)[1-9]\\d*", "$1<bytes>");
  }

  /** Drops blank lines, and the widths of a table's columns, which a placeholder changes. */
  private static String withoutPadding(String output) {
    return output
        .replaceAll(" +(?=[|\\n])", "")
        .replaceAll("(?<=\\+)-+(?=\\+)", "-")
        .replaceAll("\\n+", "\n")
        .strip();
  }
}
