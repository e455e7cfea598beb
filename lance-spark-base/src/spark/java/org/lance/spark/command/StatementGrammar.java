package org.lance.spark.command;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.core.store.index.IndexMethod;

/** The grammar of the connector's statements. */
final class StatementGrammar {
  private final Tokens tokens;

  private StatementGrammar(Tokens tokens) {
    this.tokens = tokens;
  }

  /**
   * A statement, parsed as far as its table's name. Other formats have statements with the same
   * keywords, so the caller runs {@code rest} to parse the remainder only for a Lance table.
   */
  record Start(List<String> table, Supplier<Statement> rest) {}

  static Optional<Start> recognise(Tokens tokens) {
    return new StatementGrammar(tokens).start();
  }

  private Optional<Start> start() {
    if (tokens.accept("ALTER")) {
      return tokens.accept("TABLE") ? alter(tokens.acceptDottedName()) : Optional.empty();
    }
    if (tokens.accept("SHOW")) {
      return show();
    }
    if (tokens.accept("OPTIMIZE")) {
      return startOn(tokens.acceptDottedName(), () -> new Optimize(options()));
    }
    if (tokens.accept("VACUUM")) {
      return startOn(tokens.acceptDottedName(), this::vacuum);
    }
    return tokens.accept("RESTORE") && tokens.accept("TABLE")
        ? startOn(tokens.acceptDottedName(), this::restore)
        : Optional.empty();
  }

  private Optional<Start> alter(List<String> table) {
    Map<String, Supplier<Statement>> byWords =
        Map.of(
            "CREATE INDEX", this::createIndex,
            "DROP INDEX", () -> new IndexStatements.DropIndex(indexName()),
            "OPTIMIZE INDEX", () -> new IndexStatements.OptimizeIndex(indexName(), options()),
            "CREATE TAG", this::createTag,
            "DROP TAG", this::dropTag);
    String verb = tokens.keyword();
    String object = tokens.keyword();
    return Optional.ofNullable(byWords.get(verb + " " + object))
        .flatMap(rest -> startOn(table, rest));
  }

  private Optional<Start> show() {
    Map<String, Statement> byWord =
        Map.of(
            "INDEXES",
            new IndexStatements.ShowIndexes(),
            "TAGS",
            new HistoryStatements.ShowTags(),
            "VERSIONS",
            new HistoryStatements.ShowVersions());
    Statement statement = byWord.get(tokens.keyword());
    return statement != null && (tokens.accept("FROM") || tokens.accept("IN"))
        ? startOn(tokens.acceptDottedName(), () -> statement)
        : Optional.empty();
  }

  private Optional<Start> startOn(List<String> table, Supplier<Statement> rest) {
    return table.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Start(
                table,
                () -> {
                  Statement statement = rest.get();
                  tokens.expectEnd();
                  return statement;
                }));
  }

  /** {@code name USING method (column) [WITH (...)]}. */
  private Statement createIndex() {
    String name = indexName();
    tokens.expect("USING");
    String method = tokens.word("an index method");
    tokens.expect("(");
    List<String> column = tokens.acceptDottedName();
    if (column.isEmpty()) {
      throw tokens.error("expected a column");
    }
    tokens.expect(")");
    return new IndexStatements.CreateIndex(
        name, Options.choice("The index method", method, IndexMethod.class), column, options());
  }

  /** {@code [IF NOT EXISTS] name [AS OF VERSION n]}. */
  private Statement createTag() {
    boolean ifMissing = tokens.acceptPhrase("IF", "NOT", "EXISTS");
    String name = tokens.name("the tag's name");
    return new HistoryStatements.CreateTag(
        name,
        ifMissing,
        tokens.acceptPhrase("AS", "OF", "VERSION")
            ? Optional.of(tokens.value())
            : Optional.empty());
  }

  /** {@code [IF EXISTS] name}. */
  private Statement dropTag() {
    boolean ifPresent = tokens.acceptPhrase("IF", "EXISTS");
    return new HistoryStatements.DropTag(tokens.name("the tag's name"), ifPresent);
  }

  /** {@code [RETAIN n HOURS | WITH (...)]}. */
  private Statement vacuum() {
    if (!tokens.accept("RETAIN")) {
      return VacuumTable.with(options());
    }
    String hours = tokens.value();
    tokens.expect("HOURS");
    return VacuumTable.retaining(hours);
  }

  /** {@code TO {VERSION | TIMESTAMP} AS OF value}. */
  private Statement restore() {
    tokens.expect("TO");
    boolean byTime = tokens.acceptPhrase("TIMESTAMP", "AS", "OF");
    if (!byTime && !tokens.acceptPhrase("VERSION", "AS", "OF")) {
      throw tokens.error("expected VERSION AS OF or TIMESTAMP AS OF");
    }
    return new HistoryStatements.Restore(byTime, tokens.value());
  }

  private String indexName() {
    return tokens.name("the index's name");
  }

  /** {@code [WITH (key = value, ...)]}. */
  private NamedOptions options() {
    Map<String, String> options = new HashMap<>();
    if (tokens.acceptPhrase("WITH", "(") && !tokens.accept(")")) {
      do {
        String key = tokens.value().toLowerCase(Locale.ROOT);
        if (options.containsKey(key)) {
          throw tokens.error("the option " + key + " is given twice");
        }
        tokens.expect("=");
        options.put(key, tokens.value());
      } while (tokens.accept(","));
      tokens.expect(")");
    }
    return new NamedOptions(options);
  }
}
