package org.lance.spark.command;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.Interval;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;
import org.lance.spark.catalyst.Scala;

/**
 * A statement's tokens. Spark's own lexer produces them, so comments and quotes work as in any
 * Spark SQL.
 */
final class Tokens {
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_]+");

  private final SqlBaseLexer lexer;
  private final List<String> expressions = new ArrayList<>();
  private final List<String> values;
  private Token current;

  /**
   * Reads a statement whose {@link #expressions} have the given values. Until those are known the
   * list is empty, and stand-ins are returned.
   */
  Tokens(String sql, List<String> values) {
    this.lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(sql)));
    lexer.removeErrorListeners();
    this.values = values;
    this.current = nextVisible(lexer);
  }

  /** The parameter markers and the arguments of {@code IDENTIFIER(...)} so far, as SQL. */
  List<String> expressions() {
    return expressions;
  }

  /** Consumes a keyword or a symbol, if it is next. */
  boolean accept(String text) {
    boolean found = current.getText().equalsIgnoreCase(text);
    if (found) {
      current = nextVisible(lexer);
    }
    return found;
  }

  /** Consumes a phrase if its first word is next; the other words must then follow. */
  boolean acceptPhrase(String first, String... others) {
    boolean found = accept(first);
    if (found) {
      Arrays.stream(others).forEach(this::expect);
    }
    return found;
  }

  /** Consumes the next token, and returns it in upper case. */
  String keyword() {
    String text = current.getText().toUpperCase(Locale.ROOT);
    current = nextVisible(lexer);
    return text;
  }

  void expect(String text) {
    if (!accept(text)) {
      throw error("expected " + text);
    }
  }

  void expectEnd() {
    if (accept(";")) {
      expectEnd();
    } else if (current.getType() != Token.EOF) {
      throw error("expected the end of the statement");
    }
  }

  /** Consumes a word, bare or in backticks. */
  String word(String what) {
    return acceptWord().orElseThrow(() -> error("expected " + what));
  }

  /** Consumes a name of one part. */
  String name(String what) {
    List<String> parts = acceptParts();
    if (parts.size() != 1) {
      throw error("expected " + what);
    }
    return parts.get(0);
  }

  /** Consumes a dotted name and returns its parts, or an empty list if no such name is next. */
  List<String> acceptDottedName() {
    List<String> parts = new ArrayList<>();
    do {
      if (!parts.addAll(acceptParts())) {
        return List.of();
      }
    } while (accept("."));
    return parts;
  }

  /** Consumes names of one part with commas between, or returns an empty list if there are none. */
  List<String> acceptNames() {
    List<String> names = new ArrayList<>();
    do {
      List<String> parts = acceptParts();
      if (parts.size() != 1) {
        return List.of();
      }
      names.addAll(parts);
    } while (accept(","));
    return names;
  }

  /** Consumes a string, a number, a bare word or a parameter, and returns its text. */
  String value() {
    Token first = current;
    if (accept("?")) {
      return valueOf(first, first).orElseGet(this::standIn);
    }
    if (accept(":")) {
      Token name = current;
      word("the parameter's name");
      return valueOf(first, name).orElseGet(this::standIn);
    }
    String text = current.getText();
    if (text.length() > 1 && (text.startsWith("'") || text.startsWith("\""))) {
      current = nextVisible(lexer);
      return text.substring(1, text.length() - 1);
    }
    if (isOfKind("FLOAT_LITERAL") || isOfKind("DOUBLE_LITERAL")) {
      return keyword().replaceAll("[FD]$", "");
    }
    return isOfKind("DECIMAL_VALUE") || isOfKind("EXPONENT_VALUE")
        ? keyword()
        : (accept("-") ? "-" : "") + word("a string, a number or a word");
  }

  /** Throws Spark's own syntax error, pointing at the next token. */
  RuntimeException error(String hint) {
    ParserRuleContext position = new ParserRuleContext();
    position.start = current;
    position.stop = current;
    String found = current.getType() == Token.EOF ? "end of input" : "'" + current.getText() + "'";
    return Scala.raise(
        new ParseException(
            "PARSE_SYNTAX_ERROR",
            Scala.map(Map.of("error", found, "hint", ": " + hint)),
            position));
  }

  private Optional<String> acceptWord() {
    String text = current.getText();
    boolean quoted = isOfKind("BACKQUOTED_IDENTIFIER");
    if (!quoted && !WORD.matcher(text).matches()) {
      return Optional.empty();
    }
    current = nextVisible(lexer);
    return Optional.of(quoted ? text.substring(1, text.length() - 1).replace("``", "`") : text);
  }

  /** Consumes a word, or {@code IDENTIFIER(...)}, which may give several parts of a name. */
  private List<String> acceptParts() {
    boolean mayBeClause = current.getText().equalsIgnoreCase("IDENTIFIER");
    List<String> word = acceptWord().stream().toList();
    Token open = current;
    if (!mayBeClause || !accept("(")) {
      return word;
    }
    return valueOf(open, skipParentheses())
        .map(name -> Scala.toJava(CatalystSqlParser$.MODULE$.parseMultipartIdentifier(name)))
        .orElseGet(() -> List.of(standIn()));
  }

  /** Consumes the rest of an expression in parentheses, and returns the closing one. */
  private Token skipParentheses() {
    while (current.getType() != Token.EOF && !current.getText().equals(")")) {
      if (keyword().equals("(")) {
        skipParentheses();
      }
    }
    Token close = current;
    expect(")");
    return close;
  }

  private Optional<String> valueOf(Token first, Token last) {
    expressions.add(
        lexer.getInputStream().getText(Interval.of(first.getStartIndex(), last.getStopIndex())));
    return values.stream().skip(expressions.size() - 1).findFirst();
  }

  /** A small number is valid wherever a value is checked during parsing. */
  private String standIn() {
    return Integer.toString(expressions.size());
  }

  /**
   * Compares the next token's type by name. The lexer's constants would be inlined at compile time,
   * and each Spark release numbers them differently.
   */
  private boolean isOfKind(String kind) {
    return kind.equals(lexer.getVocabulary().getSymbolicName(current.getType()));
  }

  private static Token nextVisible(SqlBaseLexer lexer) {
    Token token = lexer.nextToken();
    while (token.getChannel() != Token.DEFAULT_CHANNEL) {
      token = lexer.nextToken();
    }
    return token;
  }
}
