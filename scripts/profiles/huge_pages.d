/* Programs that copy their code onto huge pages as they start. They would copy the probes' traps too. */
provider dtrace {
	hazard "*" when given("*--use[-_]largepages=[os][ni]*") && object("*node*")
	    "with --use-largepages, node copies its code, and dies of a probe's trap in the copy; leave that option out";
	hazard "*" when given("LD_PRELOAD=*liblppreload*") && !soname("*")
	    "liblppreload copies the program's code, which dies of a probe's trap in the copy; do not preload it";
	hazard "*" when given("HUGETLB_ELFMAP=*R*") && !soname("*")
	    "libhugetlbfs copies the program's code, which dies of a probe's trap in the copy; unset HUGETLB_ELFMAP";
};
