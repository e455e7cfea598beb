package org.lance.spark.config;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.table.TableLocation;

/** The options of one read or write. */
final class OptionMap {

  static final String BRANCH = "branch";

  private final CaseInsensitiveStringMap options;

  OptionMap(CaseInsensitiveStringMap options) {
    this.options = options;
  }

  /**
   * Parses the value of an option that has several names. The first name that is given wins, in
   * whatever case and punctuation.
   */
  <T> Optional<T> get(BiFunction<String, String, T> parser, String... names) {
    return Arrays.stream(names)
        .flatMap(name -> keyOf(name).map(key -> parser.apply(name, options.get(key))).stream())
        .findFirst();
  }

  /**
   * Rejects the options that would change the result if they were understood. Any other unknown
   * option may be meant for the object store.
   *
   * @param honoured the options that change the result, of which a misspelling is rejected
   * @param unsupported other connectors' options, each with what to do instead
   */
  void rejectMisleading(List<String> honoured, Map<String, String> unsupported) {
    for (String key : options.asCaseSensitiveMap().keySet()) {
      Optional<String> meant = Spelling.closest(key, honoured);
      if (meant.isPresent() && !Spelling.same(key, meant.get())) {
        throw new IllegalArgumentException(
            "There is no option " + key + ". Write " + meant.get() + ".");
      }
      Optional<String> advice = Spelling.closest(key, unsupported.keySet()).map(unsupported::get);
      if (advice.isPresent()) {
        throw new IllegalArgumentException(
            "The option " + key + " is not supported here. " + advice.get());
      }
    }
  }

  private Optional<String> keyOf(String name) {
    return options.containsKey(name)
        ? Optional.of(name)
        : options.keySet().stream().filter(key -> Spelling.same(key, name)).findFirst();
  }

  Optional<String> branch() {
    return get((name, text) -> text, BRANCH);
  }

  /** Returns the table or the branch that this read or write is for, with its storage options. */
  TableLocation locate(TableLocation table) {
    TableLocation reachable = withStorageOptions(table);
    return branch().map(name -> Branches.existing(reachable, name)).orElse(reachable);
  }

  TableLocation withStorageOptions(TableLocation table) {
    return table.withOptions(StorageOptions.ofStatement(options));
  }
}
