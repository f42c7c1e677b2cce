package result

// Verification describes the model that verify ran.
type Verification struct{}
