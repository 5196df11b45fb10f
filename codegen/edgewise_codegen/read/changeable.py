"""Variables and attributes that code which is not followed may change."""

from edgewise_codegen.model import Definition
from edgewise_codegen.read import containers
from edgewise_codegen.read.calls import pending
from edgewise_codegen.read.classes import attribute
from edgewise_codegen.read.frames import Frame, World
from edgewise_codegen.read.values import (
    UNKNOWN,
    Const,
    Instance,
    Items,
    Table,
    Value,
    force,
    one_of,
    truth,
)


def module_variable(frame: Frame, name: str, value: Value) -> Value:
    """A variable that some function changes may hold anything by the time that it is read."""
    world, outline = frame.world, frame.outline
    imported = frame.source is not world.root
    if isinstance(value, Items | Table):
        # An empty one is there to be filled, perhaps by a file that is not read.
        if outline.volatile(name) or (imported and truth(value) is False):
            containers.blur(value)
    elif type(value) is Const:
        if outline.declares_globals and outline.volatile(name):
            return one_of((value, UNKNOWN))
    elif imported or outline.decorates(name):
        if pending(value):
            return world.later(lambda: forget_changeable(world, force(value)))
        forget_changeable(world, value)
    return value


def forget_changeable(world: World, instance: Value) -> Value:
    """Any other method may be called between the constructor and the code that wires."""
    if type(instance) is not Instance:
        return instance
    frame = instance.of.frame
    for method in instance.of.node.body:
        if isinstance(method, Definition) and method not in world.entered:
            for changed in frame.outline.changed(method):
                name = changed.removeprefix("self.")
                if name != changed:
                    value = attribute(world, instance, name)
                    containers.blur(value)
                    if type(value) is Const:
                        instance.attributes[name] = one_of((value, UNKNOWN))
    return instance
