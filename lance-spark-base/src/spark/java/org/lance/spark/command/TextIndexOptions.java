package org.lance.spark.command;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.core.store.index.IndexParameters.Text;

/** The options of a text index. */
final class TextIndexOptions {
  private static final String LANGUAGE = "language";
  private static final String MAX_TOKEN_LENGTH = "max_token_length";
  private static final String STEM = "stem";
  private static final String REMOVE_STOP_WORDS = "remove_stop_words";

  static final List<String> NAMES =
      List.of(
          Text.TOKENIZER,
          LANGUAGE,
          MAX_TOKEN_LENGTH,
          Text.LOWER_CASE,
          STEM,
          REMOVE_STOP_WORDS,
          Text.ASCII_FOLDING,
          Text.WITH_POSITION);

  private enum Language {
    ARABIC,
    DANISH,
    DUTCH,
    ENGLISH,
    FINNISH,
    FRENCH,
    GERMAN,
    GREEK,
    HUNGARIAN,
    ITALIAN,
    NORWEGIAN,
    PORTUGUESE,
    ROMANIAN,
    RUSSIAN,
    SPANISH,
    SWEDISH,
    TAMIL,
    TURKISH;

    boolean hasStopWords() {
      return !Set.of(ARABIC, GREEK, ROMANIAN, TAMIL, TURKISH).contains(this);
    }

    String inLance() {
      return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT);
    }
  }

  private TextIndexOptions() {}

  static Text parse(NamedOptions options) {
    Language language = options.choice(LANGUAGE, Language.class).orElse(Language.ENGLISH);
    boolean removesStopWords = options.flag(REMOVE_STOP_WORDS, language.hasStopWords());
    if (removesStopWords && !language.hasStopWords()) {
      throw new IllegalArgumentException(
          "Lance has no stop words for "
              + language.inLance()
              + ". Leave out "
              + REMOVE_STOP_WORDS
              + ".");
    }
    Map<String, Object> settings = new HashMap<>();
    settings.put(
        Text.TOKENIZER,
        options.choice(Text.TOKENIZER, Text.Tokenizer.class).orElse(Text.Tokenizer.SIMPLE).name());
    settings.put(LANGUAGE, language.inLance());
    settings.put(REMOVE_STOP_WORDS, removesStopWords);
    settings.put(Text.WITH_POSITION, options.flag(Text.WITH_POSITION, false));
    for (String step : List.of(Text.LOWER_CASE, STEM, Text.ASCII_FOLDING)) {
      settings.put(step, options.flag(step, true));
    }
    options
        .get(MAX_TOKEN_LENGTH, Options::positiveInt)
        .ifPresent(bytes -> settings.put(MAX_TOKEN_LENGTH, bytes));
    return new Text(settings);
  }
}
