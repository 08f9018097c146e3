// The kind of number that the whole engine computes with.
#pragma once

using Real = float;  // f32. Write double for f64.
