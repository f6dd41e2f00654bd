use 5.026;
use warnings;
use Config qw(%Config);
use ExtUtils::MakeMaker;

WriteMakefile(
    NAME             => 'Devel::Sdttrace',
    VERSION_FROM     => 'lib/Devel/Sdttrace.pm',
    ABSTRACT_FROM    => 'lib/Devel/Sdttrace.pm',
    MIN_PERL_VERSION => '5.026',
    OBJECT           => '$(O_FILES)',
    LIBS             => ['-ldl -lpthread'],

    # Perl's op table points into the library, so it must outlive every interpreter.
    LDDLFLAGS => "$Config{lddlflags} -Wl,-z,nodelete",
);
