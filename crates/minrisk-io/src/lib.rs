//! Tables as people save them, and minrisk's whole job from a path to a result.
