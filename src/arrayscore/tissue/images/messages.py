"""What users are told about images and slides that cannot be read."""

from arrayscore.errors import Code

_GIVE_IMAGES = "give slides, or one JPEG, PNG or TIFF image per spot"
_GIVE_A_SCALE = (
    "give the pixel size in µm with <mpp> (about 0.5 at 20x, 0.25 at 40x), "
    "or the spot's size in mm with <spot-diameter>"
)


class Problem(Code):
    """Why an image, a slide or a file of shapes is refused."""

    # Finding files
    NO_SUCH_PATH = "{path}: no such file or folder; check the path"
    NO_IMAGE_IN_FOLDER = "{path}: holds no spot image; " + _GIVE_IMAGES
    NO_IMAGE_GIVEN = "{path}: no spot image was given; " + _GIVE_IMAGES
    FORMAT_NOT_READ = "{path}: {suffix} files are not read; " + _GIVE_IMAGES

    # Decoding them
    CANNOT_OPEN = "{file}: {cause}; restore the file or access to it"
    DAMAGED = "{file}: damaged, cut short or not an image; copy or export it again"
    OPENSLIDE_FAILED = (
        "{file}: OpenSlide says “{cause}”; if it is not damaged or cut short, export it as OME-TIFF"
    )
    COMPRESSION_NOT_READ = (
        "{file}: OpenSlide says “{cause}”; CZI is read only uncompressed or as zstd, so export it "
        "so from ZEN, or as OME-TIFF"
    )
    DAMAGED_PROFILE = (
        "{file}: its colour profile is damaged, so its true colours are not known; copy it again, "
        "or export it as sRGB"
    )
    OTHER_CONTENT = "{file}: has changed since it entered the study; restore it, or score it again"
    ONLY_A_LABEL = "{file}: holds only a label or an overview; export the scan"
    STACK = "{file}: a stack of several images; save one RGB image per file"
    NOT_RGB = "{file}: its colours are not RGB; export it again as RGB"
    NOT_BRIGHTFIELD = "{file}: has {channels} channels; give a brightfield scan"
    IMAGE_TOO_LARGE = "{file}: over the limit of {megapixels} megapixels; crop it to one spot"
    SLIDE_TOO_LARGE = "{file}: over the limit of {gigapixels} gigapixels; check the file"
    NOT_SHAPES = "{path}: is not GeoJSON or ASAP XML, or is damaged; export the annotations again"

    # Pixel size
    PIXELS_NOT_SQUARE = "{file}: its pixels are not square; export it again with square pixels"
    NO_PIXEL_SIZE = "{source}: no pixel size is recorded; " + _GIVE_A_SCALE
    PIXEL_SIZE_OUT_OF_RANGE = (
        "{source}: a pixel size of {mpp:.4g} µm is outside the usable {low} to {high:g} µm; "
        + _GIVE_A_SCALE
    )
    AREA_TOO_LARGE = (
        "{file}: covers {width:.1f} x {height:.1f} mm, over the limit of {limit:g} square mm; "
        "check <mpp>, or crop it to one spot"
    )
    DIAMETER_OUT_OF_RANGE = (
        "<spot-diameter>: {diameter:g} mm is outside {low} to {high:g} mm; give it in "
        "millimetres, such as 0.6"
    )
    NO_WHOLE_SPOT = (
        "{folder}: no whole round spot to measure <spot-diameter> on; give <mpp> instead"
    )
    SPOTS_DIFFER_IN_SIZE = (
        "{folder}: the spots are {narrowest:.0f} to {widest:.0f} pixels wide, so they differ in "
        "scale or size; score each kind on its own, or give <mpp>"
    )
