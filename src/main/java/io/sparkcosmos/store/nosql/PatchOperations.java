package io.sparkcosmos.store.nosql;

import com.azure.cosmos.models.CosmosPatchOperations;
import io.sparkcosmos.config.PatchOptions.Action;
import io.sparkcosmos.config.WriteOptions.Operation;
import io.sparkcosmos.schema.Kind;
import io.sparkcosmos.store.Mutation;
import io.sparkcosmos.store.Patch.Step;
import java.util.List;
import java.util.stream.Collectors;

/** An update or a patch, as the SDK takes it. */
final class PatchOperations {
  private PatchOperations() {}

  static CosmosPatchOperations of(Mutation mutation) {
    List<Step> steps =
        mutation.operation() == Operation.PATCH
            ? mutation.patch().steps()
            : mutation.fields().entrySet().stream()
                .map(field -> new Step(Action.SET, field.getKey(), field.getValue()))
                .toList();
    CosmosPatchOperations patch = CosmosPatchOperations.create();
    for (Step step : steps) {
      patch = with(step, patch);
    }
    return patch;
  }

  private static CosmosPatchOperations with(Step step, CosmosPatchOperations patch) {
    JsonValue value = (JsonValue) step.value();
    String pointer =
        step.path().names().stream()
            .map(name -> "/" + name.replace("~", "~0").replace("/", "~1"))
            .collect(Collectors.joining());
    return switch (step.action()) {
      case NONE -> patch;
      case ADD -> patch.add(pointer, value.tree());
      case SET -> patch.set(pointer, value.tree());
      case REPLACE -> patch.replace(pointer, value.tree());
      case REMOVE -> patch.remove(pointer);
      case INCREMENT ->
          value.kind() == Kind.INTEGER
              ? patch.increment(pointer, value.asLong())
              : patch.increment(pointer, value.asDouble());
    };
  }
}
