from random import Random

from edgewise_codegen.layout.geometry import Rect
from edgewise_codegen.layout.index import Index


def test_small_thin_and_large_items_are_found_where_they_lie():
    random, index = Random(0), Index()

    def rect():
        x, y = random.randrange(-9000, 9000), random.randrange(-9000, 9000)
        return Rect(x, y, x + random.choice([0, 900, 30_000]), y + random.choice([0, 900, 30_000]))

    for item in range(600):
        index.add(item, rect())
    for item in range(0, 600, 3):
        index.discard(item)
    for area in (rect() for _ in range(100)):
        touching = {item for item, other in index.rects.items() if other.overlaps(area.grown(0.5))}
        assert index.within(area).keys() == touching
