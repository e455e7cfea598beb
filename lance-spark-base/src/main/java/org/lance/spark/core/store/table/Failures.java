package org.lance.spark.core.store.table;

import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.lance.namespace.errors.ServiceUnavailableException;
import org.lance.namespace.errors.ThrottlingException;
import org.lance.spark.core.store.table.StoreException.AlreadyExists;
import org.lance.spark.core.store.table.StoreException.Conflict;
import org.lance.spark.core.store.table.StoreException.Damaged;
import org.lance.spark.core.store.table.StoreException.NotFound;
import org.lance.spark.core.store.table.StoreException.RequestFailed;
import org.lance.spark.core.store.table.StoreException.VersionTaken;

/**
 * Converts lance-core's exceptions to typed {@link StoreException}s. Lance's failures differ only
 * in their messages, and this is the only class that parses those.
 */
public final class Failures {
  /** Matches the Rust source positions and error-wrapper prefixes in Lance's messages. */
  private static final Pattern NOISE =
      Pattern.compile(
          ",? (location: )?/\\S+\\.rs:\\d+:\\d+|(External|Wrapped) error: |\\[errno \\d+]"
              + " CDataJniException\\{errno=\\d+, message=|(?<=^\\[errno.{0,4096})}$");

  private static final Pattern MISSING_OBJECT =
      Pattern.compile("Object at location \\S+ not found");

  /** Lance gives the HTTP status only of an answer that has none of its own error codes. */
  private static final Pattern CATALOG_STATUS = Pattern.compile("error response: status=(\\d+)");

  private static final String CONFLICT_ADVICE =
      "another writer has changed the same things first. Run the statement again.";

  /** A pattern for Lance's message, the advice for the user, and the exception type to throw. */
  private record Rule(
      Pattern wording, String advice, BiFunction<String, Exception, StoreException> type) {
    Rule(String wording, String advice, BiFunction<String, Exception, StoreException> type) {
      this(Pattern.compile(wording), advice, type);
    }
  }

  /**
   * The first rule that matches applies. The rules that decide a commit's outcome match only at the
   * start of the message, since the rest may quote a user's path or filter.
   */
  private static final List<Rule> RULES =
      List.of(
          new Rule("(?s)^Dataset at path .*was not found", "", NotFound::new),
          new Rule("take operation specified fragment id \\d+ but", "", NotFound::new),
          new Rule("^Dataset already exists", "", AlreadyExists::new),
          new Rule(
              "^Commit conflict for version \\d+: Failed to commit the transaction after",
              "",
              VersionTaken::new),
          new Rule(
              "^Retryable commit conflict",
              CONFLICT_ADVICE,
              (message, cause) -> new Conflict(message, true, cause)),
          new Rule(
              "^Incompatible transaction",
              CONFLICT_ADVICE,
              (message, cause) -> new Conflict(message, false, cause)),
          new Rule(
              "^Append with different schema",
              "another writer has changed the columns. Run the statement again.",
              (message, cause) -> new Conflict(message, false, cause)),
          new Rule(
              "Offset overflow",
              "one batch of a column is over 2 GB. Lower the read option batch_size.",
              StoreException::new),
          new Rule(
              "Not found: .*/(data|_deletions|_indices)/",
              "one of its files is missing. If a VACUUM took this version, run the query again.",
              Damaged::new),
          new Rule(
              "failed to fill whole buffer|Invalid range \\d|sufficient data|correct footer"
                  + "|invalid seek|unsupported index version|(?i)magic|corrupt file"
                  + "|file size is too small|Range Not Satisfiable|Requested range was invalid",
              "one of its files is cut short or damaged. Build a damaged index again; for other"
                  + " files, RESTORE an earlier version or a backup.",
              Damaged::new),
          new Rule(
              "^LanceError\\(Arrow\\): .* at line \\d+ column \\d+",
              "the file of one of its tags, in _refs/tags, is damaged. Remove it with DROP TAG.",
              Damaged::new),
          new Rule("LanceError\\(IO\\)", "", RequestFailed::new));

  private static final Rule OTHERWISE = new Rule("", "", StoreException::new);

  private Failures() {}

  /**
   * Runs a call into Lance and classifies its failure. Lance's native code throws checked
   * exceptions that it does not declare.
   *
   * @param action the verb for the message "Cannot ... the Lance table at", such as "read" or
   *     "commit to"
   */
  public static <T> T attempt(String action, TableLocation table, Callable<T> call) {
    try {
      return call.call();
    } catch (StoreException e) {
      throw e;
    } catch (Exception e) {
      throw classify(action, table, e);
    }
  }

  public static StoreException classify(String action, TableLocation table, Exception cause) {
    String message = messageOf(cause);
    // Hides the table's path from the rules, so that a directory named "magic" does not match one.
    String withoutPath =
        message.replaceAll("(?<!\\w)" + Pattern.quote(table.pathInStore()) + "(/\\S*)", "table$1");
    Rule rule =
        RULES.stream()
            .filter(candidate -> candidate.wording.matcher(withoutPath).find())
            .findFirst()
            .orElse(OTHERWISE);
    String advice = rule.advice.isEmpty() ? "" : rule.advice + " Lance says: ";
    return rule.type.apply(
        "Cannot "
            + action
            + " the Lance table at "
            + table
            + ": "
            + advice
            + message
            + table.fixedOptions().getOrDefault(TableLocation.ACCESS_HINT, ""),
        cause);
  }

  /** Whether a catalog's server has turned a request away for now, without carrying it out. */
  public static boolean isBusyCatalog(Exception failure) {
    String message = messageOf(failure);
    Matcher status = CATALOG_STATUS.matcher(message);
    return status.find()
        ? status.group(1).matches("429|503")
        : failure instanceof ThrottlingException
            // Lance reports a wrong address and a lost answer with this type, too.
            || (failure instanceof ServiceUnavailableException
                && !message.contains("Failed to execute request"));
  }

  public static boolean isMissingFile(Exception failure) {
    return failure instanceof NoSuchFileException
        || MISSING_OBJECT.matcher(messageOf(failure)).find();
  }

  /** Returns Lance's message without the parts that mean nothing to a user. */
  public static String messageOf(Exception failure) {
    return NOISE.matcher(String.valueOf(failure.getMessage())).replaceAll("");
  }
}
