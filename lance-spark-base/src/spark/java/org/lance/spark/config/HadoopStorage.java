package org.lance.spark.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.core.store.table.TableLocation;

/** Gives Lance the {@code fs.s3a.*} settings, if nothing else tells it how to reach S3. */
public final class HadoopStorage {
  private static final Pattern OWN_OPTION =
      Pattern.compile(
          "(?i)aws_.*|endpoint(_url)?|(default_)?region|access_key_id|secret_access_key"
              + "|(session_)?token|skip_signature|allow_http|virtual_hosted_style_request");

  /** The variables with which Lance finds a store or an identity by itself. */
  private static final Pattern OWN_VARIABLE =
      Pattern.compile(
          "AWS_(ACCESS_KEY_ID|ENDPOINT.*|PROFILE|WEB_IDENTITY_TOKEN_FILE|CONTAINER_.*"
              + "|CONFIG_FILE|SHARED_CREDENTIALS_FILE)");

  private static final Pattern WITH_STATIC_KEYS =
      Pattern.compile(".*\\.(Simple|Temporary)AWSCredentialsProvider");

  /** The providers whose credentials Lance's own chain finds too. */
  private static final Pattern IN_LANCES_CHAIN =
      Pattern.compile(
          ".*\\.(Default|EnvironmentVariable|IAMInstance|InstanceProfile|Container|EC2Container"
              + "|Profile|WebIdentityToken)\\w*Provider\\w*");

  private static final Pattern REGION_IN_HOST =
      Pattern.compile("[.-]([a-z]{2}(?:-[a-z]+)+-\\d)\\.(?:vpce\\.)?amazonaws\\.com");

  private final Configuration hadoop;
  private final String bucket;
  private final Map<String, String> options = new HashMap<>();

  private HadoopStorage(Configuration hadoop, String bucket) {
    this.hadoop = hadoop;
    this.bucket = bucket;
  }

  public static TableLocation fill(TableLocation table) {
    if (!table.uri().startsWith("s3://")
        || table.options().keySet().stream().anyMatch(OWN_OPTION.asMatchPredicate())
        || System.getenv().keySet().stream().anyMatch(OWN_VARIABLE.asMatchPredicate())
        || Stream.of("credentials", "config")
            .map(name -> Path.of(System.getProperty("user.home"), ".aws", name))
            .anyMatch(Files::exists)) {
      return table;
    }
    HadoopStorage storage =
        new HadoopStorage(
            SparkSession.active().sessionState().newHadoopConf(), table.uri().split("/", -1)[2]);
    storage.addEndpoint();
    storage.addCredentials();
    return table.withOptions(storage.options);
  }

  private void addEndpoint() {
    get("endpoint.region").ifPresent(region -> options.put("aws_region", region));
    // Spark sets this default itself.
    get("endpoint").filter(host -> !host.equals("s3.amazonaws.com")).ifPresent(this::addEndpoint);
  }

  private void addEndpoint(String given) {
    String scheme = flag("connection.ssl.enabled", true) ? "https://" : "http://";
    String url = given.contains("://") ? given : scheme + given;
    // No bucket can be part of a numeric address, so Hadoop's client uses a path there too.
    boolean inHost =
        !flag("path.style.access", false) && !url.matches("\\w+://([\\d.]+|localhost)(:.*|/)?");
    options.put("aws_endpoint", inHost ? url.replace("://", "://" + bucket + ".") : url);
    options.put("aws_virtual_hosted_style_request", Boolean.toString(inHost));
    options.put("allow_http", Boolean.toString(url.startsWith("http://")));
    Matcher inName = REGION_IN_HOST.matcher(url);
    if (Stream.of("AWS_REGION", "AWS_DEFAULT_REGION").noneMatch(System.getenv()::containsKey)) {
      options.putIfAbsent("aws_region", inName.find() ? inName.group(1) : "us-east-1");
    }
  }

  private void addCredentials() {
    List<String> providers =
        get("aws.credentials.provider").stream()
            .flatMap(list -> Arrays.stream(list.split("\\s*,\\s*")))
            .toList();
    if (providers.isEmpty() || providers.stream().anyMatch(WITH_STATIC_KEYS.asMatchPredicate())) {
      Map.of(
              "access.key", "aws_access_key_id",
              "secret.key", "aws_secret_access_key",
              "session.token", "aws_session_token")
          .forEach((theirs, ours) -> get(theirs).ifPresent(value -> options.put(ours, value)));
    }
    List<String> others =
        providers.stream()
            .filter(
                WITH_STATIC_KEYS.asMatchPredicate().or(IN_LANCES_CHAIN.asMatchPredicate()).negate())
            .toList();
    if (!others.isEmpty()) {
      options.put(
          TableLocation.ACCESS_HINT,
          " Lance cannot use the provider "
              + String.join(", ", others)
              + " of fs.s3a.aws.credentials.provider. Give it keys as storage options.");
    }
  }

  private boolean flag(String name, boolean otherwise) {
    return get(name).map(Boolean::parseBoolean).orElse(otherwise);
  }

  /** A bucket's own setting comes first. */
  private Optional<String> get(String name) {
    return Stream.of("fs.s3a.bucket." + bucket + "." + name, "fs.s3a." + name)
        .map(key -> hadoop.getTrimmed(key, ""))
        .filter(value -> !value.isEmpty())
        .findFirst();
  }
}
