package org.lance.spark.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.Test;
import org.lance.spark.core.store.table.TableLocation;

/** The page of configuration lists what the code reads, and nothing else. */
class ConfigurationTest {
  private final Set<String> asked = new HashSet<>();
  private final CaseInsensitiveStringMap recording =
      new CaseInsensitiveStringMap(Map.of()) {
        @Override
        public boolean containsKey(Object name) {
          asked.add(name.toString());
          return false;
        }
      };

  /** The second cell of a section's table, by each name in the first. */
  private static Map<String, String> documented(String section) throws IOException {
    Map<String, String> defaults = new HashMap<>();
    Files.readAllLines(Path.of("../docs/configuration.md")).stream()
        .dropWhile(line -> !line.equals("## " + section))
        .skip(1)
        .takeWhile(line -> !line.startsWith("## "))
        .filter(line -> line.startsWith("| `"))
        .map(line -> line.split("\\|"))
        .forEach(
            cells ->
                Stream.of(cells[1].split(","))
                    .forEach(
                        name -> defaults.put(name.replace('`', ' ').strip(), cells[2].strip())));
    return defaults;
  }

  @Test
  void settingsAndTheirDefaults() throws Exception {
    Map<String, String> documented = documented("Session settings");
    for (Field field : Settings.class.getFields()) {
      Settings.Setting<?> setting = (Settings.Setting<?>) field.get(null);
      String fallback = documented.remove(setting.key());
      assertThat(fallback).as(setting.key()).isNotNull();
      if (fallback.startsWith("`")) {
        assertThat(fallback).isEqualToIgnoringCase("`" + setting.fallback() + "`");
      }
    }
    assertThat(documented).isEmpty();
  }

  @Test
  void readOptions() throws Exception {
    askEverything(new ReadOptions(recording));
    asked.removeAll(List.of(ReadOptions.STABLE_SPLITS, ReadOptions.USE));
    asked.addAll(
        List.of(
            TableLocation.BLOCK_SIZE,
            TableLocation.INDEX_CACHE_SIZE,
            TableLocation.METADATA_CACHE_SIZE));
    assertThat(documented("Read options").keySet()).isEqualTo(asked);
  }

  @Test
  void writeOptions() throws Exception {
    askEverything(new WriteOptions(recording));
    asked.remove(WriteOptions.STREAM_BATCH);
    assertThat(documented("Write options").keySet()).isEqualTo(asked);
  }

  private static void askEverything(Object options) throws ReflectiveOperationException {
    for (Method method : options.getClass().getDeclaredMethods()) {
      if (Modifier.isPublic(method.getModifiers())) {
        method.invoke(
            options,
            Collections.nCopies(method.getParameterCount(), new TableLocation("t", Map.of()))
                .toArray());
      }
    }
  }
}
