package org.lance.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.testing.SparkSuite;

class DocsTest extends SparkSuite {
  private static final Pattern SQL = Pattern.compile("(?s)```sql\\n(.*?)```");
  private static final Pattern LINK = Pattern.compile("]\\((?!https:)([^)#]*)#?([^)]*)\\)");

  static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
      return Stream.concat(Stream.of(Path.of("../README.md")), docs)
          .filter(page -> page.toString().endsWith(".md"))
          .toList();
    }
  }

  private static List<MatchResult> find(Pattern pattern, Path page) {
    return pattern.matcher(contentOf(page.toFile(), StandardCharsets.UTF_8)).results().toList();
  }

  static Stream<Path> pagesWithSql() throws IOException {
    return pages().stream().filter(page -> !find(SQL, page).isEmpty());
  }

  @ParameterizedTest
  @MethodSource("pagesWithSql")
  void theSqlRuns(Path page) {
    sql(
        "CREATE TABLE docs TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS SELECT id, 'a'"
            + " AS title, 'en' AS lang, array(float(id), 1F) AS v FROM range(300)");
    sql("CREATE TABLE queries AS SELECT id, v FROM docs LIMIT 2");
    sql("CREATE TABLE targets (region STRING, year INT) PARTITIONED BY (region, year)");
    sql("CREATE TABLE t (id INT)");
    IntStream.range(0, 7).forEach(version -> sql("INSERT INTO t VALUES (1)"));

    assertThat(
            find(SQL, page).stream()
                .flatMap(block -> Stream.of(block.group(1).replaceAll("--.*", "").split(";")))
                .filter(statement -> !statement.isBlank()))
        .isNotEmpty()
        .allSatisfy(statement -> assertThatCode(() -> rows(statement)).doesNotThrowAnyException());
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    for (Path page : pages()) {
      for (MatchResult link : find(LINK, page)) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).exists();
        if (!link.group(2).isEmpty()) {
          assertThat(find(Pattern.compile("(?m)^#+ (.*)"), target))
              .as("%s in %s", link.group(), page)
              .extracting(
                  heading ->
                      heading
                          .group(1)
                          .toLowerCase(Locale.ROOT)
                          .replaceAll("[^\\w -]", "")
                          .replace(' ', '-'))
              .contains(link.group(2));
        }
      }
    }
  }
}
