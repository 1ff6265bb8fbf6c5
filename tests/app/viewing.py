"""Finding places on a viewer's picture, for a test's mouse."""

SHOWN = "#stage[data-sharp=true]:not([data-spot=''])"


def on_screen(page, point):
    """Return where a point of the image is on the page, once the spot's picture has come."""
    stage = page.locator(SHOWN)
    corner = stage.bounding_box()
    x, y = stage.evaluate("(stage, point) => stage.viewer.toScreen(point)", list(point))
    return corner["x"] + x, corner["y"] + y


def picture_box(page):
    """Return the spot's own part of the picture, as a locator's ``bounding_box`` would."""
    x, y, width, height = page.locator(SHOWN).evaluate("(stage) => stage.viewer.image.box")
    left, top = on_screen(page, (x, y))
    right, bottom = on_screen(page, (x + width, y + height))
    return {"x": left, "y": top, "width": right - left, "height": bottom - top}
