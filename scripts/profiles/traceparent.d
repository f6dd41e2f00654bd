/* Programs that include <sdttrace/traceparent.h>. */

provider traceparent {
	probe "*"(string header, string label);
};
