"""A mypy plugin: `model.but(...)` takes only the model's own fields, each with its type."""

from collections.abc import Callable

from mypy.nodes import ARG_NAMED_OPT, Var
from mypy.plugin import MethodSigContext, Plugin
from mypy.types import CallableType, Instance, get_proper_type


def _with_the_fields(context: MethodSigContext) -> CallableType:
    model = get_proper_type(context.type)
    if not (
        isinstance(model, Instance) and model.type.has_base("decide.domain.immutable.Immutable")
    ):
        return context.default_signature
    fields = {
        name: symbol.node.type
        for base in reversed(model.type.mro)
        if base.fullname.startswith("decide.")
        for name, symbol in base.names.items()
        if isinstance(symbol.node, Var) and symbol.node.type and not symbol.node.is_classvar
    }
    return context.default_signature.copy_modified(
        arg_names=list(fields),
        arg_types=list(fields.values()),
        arg_kinds=[ARG_NAMED_OPT] * len(fields),
    )


class ButPlugin(Plugin):
    def get_method_signature_hook(
        self, fullname: str
    ) -> Callable[[MethodSigContext], CallableType] | None:
        return _with_the_fields if fullname.endswith(".but") else None


def plugin(_version: str) -> type[Plugin]:
    return ButPlugin
