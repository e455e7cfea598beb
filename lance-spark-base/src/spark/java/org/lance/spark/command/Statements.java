package org.lance.spark.command;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.lance.spark.core.store.IndexMethod;
import org.lance.spark.core.store.Options;

/** The grammar of the connector's statements. */
final class Statements {
  private Statements() {}

  /** Empty for any statement that is not ours, which is told by its first few words. */
  static Optional<LogicalPlan> parse(String sql) {
    Tokens tokens = new Tokens(sql);
    if (!tokens.accept("ALTER") || !tokens.accept("TABLE")) {
      return Optional.empty();
    }
    List<String> table = tokens.acceptDottedName();
    return !table.isEmpty() && tokens.accept("CREATE") && tokens.accept("INDEX")
        ? Optional.of(createIndex(table, tokens))
        : Optional.empty();
  }

  /** {@code name USING method (column) [WITH (key = value, ...)]}. */
  private static LogicalPlan createIndex(List<String> table, Tokens tokens) {
    String name = tokens.name("the index's name");
    tokens.expect("USING");
    String method = tokens.name("an index method");
    tokens.expect("(");
    List<String> column = tokens.acceptDottedName();
    if (column.isEmpty()) {
      throw tokens.error("expected a column");
    }
    tokens.expect(")");
    Map<String, String> options = tokens.accept("WITH") ? options(tokens) : Map.of();
    tokens.expectEnd();
    return new CreateIndexCommand(
        new CreateIndexCommand.Statement(
            table,
            name,
            Options.choice("The index method", method, IndexMethod.class),
            column,
            options));
  }

  private static Map<String, String> options(Tokens tokens) {
    Map<String, String> options = new LinkedHashMap<>();
    tokens.expect("(");
    do {
      String key = tokens.value().toLowerCase(Locale.ROOT);
      if (options.containsKey(key)) {
        throw tokens.error("the option " + key + " is given twice");
      }
      tokens.expect("=");
      options.put(key, tokens.value());
    } while (tokens.accept(","));
    tokens.expect(")");
    return options;
  }
}
