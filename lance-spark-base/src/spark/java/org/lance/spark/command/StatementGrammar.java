package org.lance.spark.command;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.config.TimeTravel;
import org.lance.spark.core.store.index.IndexMethod;
import org.lance.spark.core.store.maintenance.AsOf;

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
            "CREATE TAG", () -> createRef(RefStatements.Kind.TAG),
            "DROP TAG", () -> dropRef(RefStatements.Kind.TAG),
            "CREATE BRANCH", () -> createRef(RefStatements.Kind.BRANCH),
            "DROP BRANCH", () -> dropRef(RefStatements.Kind.BRANCH),
            "SET UNENFORCED", this::primaryKey);
    String verb = tokens.keyword();
    String object = tokens.keyword();
    if (object.equals("COLUMNS") && (verb.equals("ADD") || verb.equals("UPDATE"))) {
      return fill(table, verb.equals("ADD"));
    }
    return Optional.ofNullable(byWords.get(verb + " " + object))
        .flatMap(rest -> startOn(table, rest));
  }

  private Optional<Start> show() {
    Statement statement =
        switch (tokens.keyword()) {
          case "INDEXES", "INDEX" -> new IndexStatements.ShowIndexes();
          case "TAGS", "TAG" -> new RefStatements.ShowTags();
          case "BRANCHES", "BRANCH" -> new RefStatements.ShowBranches();
          case "VERSIONS" -> new HistoryStatements.ShowVersions();
          default -> null;
        };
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

  /** {@code column, ... FROM view}. Up to FROM, it may still be Spark's own ADD COLUMNS. */
  private Optional<Start> fill(List<String> table, boolean areNew) {
    List<String> columns = tokens.acceptNames();
    if (areNew && (columns.isEmpty() || !tokens.accept("FROM"))) {
      return Optional.empty();
    }
    return startOn(
        table,
        () -> {
          if (!areNew && (columns.isEmpty() || !tokens.accept("FROM"))) {
            throw tokens.error("expected columns, and then FROM");
          }
          List<String> view = tokens.acceptDottedName();
          if (view.isEmpty()) {
            throw tokens.error("expected the name of a view");
          }
          return new ColumnStatements.Fill(areNew, columns, view);
        });
  }

  /** {@code PRIMARY KEY (column, ...)}. */
  private Statement primaryKey() {
    Stream.of("PRIMARY", "KEY", "(").forEach(tokens::expect);
    List<String> columns = tokens.acceptNames();
    if (columns.isEmpty()) {
      throw tokens.error("expected a top-level column");
    }
    tokens.expect(")");
    return new ColumnStatements.SetPrimaryKey(columns);
  }

  /** {@code [IF NOT EXISTS] name [AS OF ...]}. */
  private Statement createRef(RefStatements.Kind kind) {
    boolean ifMissing = tokens.acceptPhrase("IF", "NOT", "EXISTS");
    String name = refName(kind);
    return new RefStatements.Create(
        kind,
        name,
        ifMissing,
        tokens.acceptPhrase("AS", "OF") ? Optional.of(asOf()) : Optional.empty());
  }

  /** {@code VERSION n | BRANCH name [VERSION n] | TAG name}. */
  private Supplier<AsOf> asOf() {
    if (tokens.accept("TAG")) {
      String tag = tokens.value();
      return () -> new AsOf.Tag(tag);
    }
    if (tokens.accept("BRANCH")) {
      String branch = tokens.value();
      Optional<String> version =
          tokens.accept("VERSION") ? Optional.of(tokens.value()) : Optional.empty();
      return () ->
          new AsOf.Branch(
              branch,
              version.stream()
                  .mapToLong(text -> Options.positiveLong("A version", text))
                  .findAny());
    }
    if (!tokens.accept("VERSION")) {
      throw tokens.error("expected VERSION, BRANCH or TAG");
    }
    String version = tokens.value();
    return () -> TimeTravel.versionOrName(version);
  }

  /** {@code [IF EXISTS] name}. */
  private Statement dropRef(RefStatements.Kind kind) {
    boolean ifPresent = tokens.acceptPhrase("IF", "EXISTS");
    return new RefStatements.Drop(kind, refName(kind), ifPresent);
  }

  private String refName(RefStatements.Kind kind) {
    return tokens.name("the " + kind.name().toLowerCase(Locale.ROOT) + "'s name");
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
