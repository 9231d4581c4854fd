"""From raw bins to a model's inputs, and from its outputs to the targets' units. No torch."""

from driftline.preprocessing.channels import active_channels, populations
from driftline.preprocessing.labels import LabelScaler, require_classes
from driftline.preprocessing.preprocessor import Preprocessor
from driftline.preprocessing.scaler import Scaler
